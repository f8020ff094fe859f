// A tiny rebuilt drive. Grey ground lies at z = 0 up to a green wall at x = 30, which is 6 m high.
// The vehicle's origin is at (5 t, 0, 0.5), with frames at 0, 0.1, 0.2 and 0.3 s. Its camera, "front", is at
// (1 + 5 t, 0, 1.5), and its lidar, "roof", at (5 t, 0, 2). "red", a Car of 4 x 2 x 1.5 m, is about
// (15 + 4 t, 3), and "blue", a Van of 4 x 2 x 2 m, stands at (20, -4).
#pragma once

#include <gmock/gmock.h>

#include "backend/on_device.h"
#include "simulate/simulation.h"

namespace msp::test::lane {

inline constexpr float kGroundEcho = 0.4F, kWallEcho = 0.6F;
// Half of the rays that meet the ground behind this x are dropped.
inline constexpr double kPatchyBehind = -3;

Drive drive();
std::shared_ptr<const SceneSource> scene();

simulate::Plan plan(const std::string& scenario, std::uint64_t variant = 0);
// Relative paths start at `folder`.
simulate::Simulation simulation(const Device& device, const std::string& scenario,
                                const std::filesystem::path& folder = {});

// What a camera gives.
struct Shot {
  Camera camera;
  std::vector<Rgba8> photo;
  std::vector<float> depths, labels;

  // The index of the pixel of a point of the world. The lens must be a pinhole.
  std::size_t pixel(const Vec3d& point) const;
  float label(const Vec3d& point) const { return labels[pixel(point)]; }
  float depth(const Vec3d& point) const { return depths[pixel(point)]; }
  Rgba8 colour(const Vec3d& point) const { return photo[pixel(point)]; }
};
Shot shoot(simulate::Simulation& simulation, std::size_t camera = 0);

// What a lidar gives.
struct Scan {
  std::vector<LidarReturn> returns;
  std::vector<float> labels;

  float range(std::size_t ray) const { return length(returns[ray].position); }
};
Scan scan(simulate::Simulation& simulation, std::size_t lidar = 0);

class OnLane : public OnDevice {
 protected:
  Shot shot_of(const std::string& scenario, double time = 0) const;
  Scan scan_of(const std::string& scenario, double time = 0) const;
};

MATCHER_P2(IsNear, expected, tolerance, "") {
  *result_listener << "it is " << arg.x << ", " << arg.y << ", " << arg.z;
  return length(cast<double>(arg) - expected) <= tolerance;
}
inline auto IsAt(double x, double y, double z, double tolerance = 1e-6) {
  return IsNear(Vec3d{x, y, z}, tolerance);
}

}  // namespace msp::test::lane
