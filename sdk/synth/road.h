// The course of the synthetic street, in a drive's world: metres, with z up. It winds along x.
#pragma once

#include <numbers>

#include "math/motion.h"
#include "synth/random.h"

namespace msp::synth {

// Between a drive's axes and those of the ray tracer, whose up is -y.
inline Vec3d to_tracer(const Vec3d& v) { return {v.x, -v.z, v.y}; }
inline Vec3d to_drive(const Vec3d& v) { return {v.x, v.z, -v.y}; }

// From the middle of the road, on either side: two lanes, parked cars, the kerb, the pavement, the houses.
inline constexpr double kLaneWidth = 3.2, kRoadside = 8.6, kFrontage = 12, kKerbHeight = 0.14;

struct RoadPlace {
  double along = 0;  // The x of the middle of the road.
  double left = 0;   // Of the middle.
};

class Road {
 public:
  // How far it strays from the x axis. With the wavelength, this ends every view within about 300 m.
  static constexpr double kSwing = 28;

  explicit Road(Random& random) : phase_(random.between(0, 2 * std::numbers::pi)) {}

  // Its x is the way that the road runs, turned anticlockwise by `yaw`.
  Rigid at(const RoadPlace& place, double height, double yaw = 0) const {
    const auto [middle, slope] = course(place.along);
    const double heading = std::atan(slope);
    return {rotation_of({0, 0, heading + yaw}),
            {place.along - place.left * std::sin(heading), middle + place.left * std::cos(heading), height}};
  }

  // The inverse, to a centimetre or two between the houses.
  RoadPlace place_of(const Vec3d& point) const {
    const auto [middle, slope] = course(point.x);
    const double cosine = 1 / sqrt(1 + slope * slope), left = (point.y - middle) * cosine;
    return {point.x + left * slope * cosine, left};
  }

 private:
  static constexpr double kWaveNumber = 2 * std::numbers::pi / 600;

  struct Course {
    double y, slope;
  };
  Course course(double x) const {
    const double angle = x * kWaveNumber + phase_;
    return {kSwing * std::sin(angle), kSwing * kWaveNumber * std::cos(angle)};
  }

  double phase_;
};

}  // namespace msp::synth
