// One turn of a lidar in a driving log.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "math/lidar.h"

namespace msp {

struct LidarPoint {
  static constexpr std::int32_t kUnknownBeam = -1;

  Vec3f position;  // In the lidar's frame as it stood when it faced the point, which Lidar::time_at() gives.
  float intensity = 0;               // From 0 to 1.
  std::int32_t beam = kUnknownBeam;  // An index of Lidar::elevations.
};

struct Sweep {
  std::string name;  // For messages.
  std::uint32_t frame = 0, lidar = 0;
  // Of the lidar's frame in the world, when it faces the middle of its span.
  double time = 0;
  Rigid pose;
  Velocity velocity;
  std::uint64_t point_count = 0;
  // Called whenever the points are needed, from any thread. They are finite.
  std::function<std::vector<LidarPoint>()> read;
};

// The range camera, in the world.
Camera camera_of(const Sweep& sweep, const Lidar& lidar);

struct TimedPoint {
  Vec3d position;  // In the world.
  double time = 0;
};
TimedPoint in_world(const LidarPoint& point, const Sweep& sweep, const Lidar& lidar);

// The rays of the points that lie within the lidar's span and ranges, sorted by column, then by row. Where
// the points' beams are known, the rays that came back with nothing are among them.
std::vector<LidarRay> rays_of(std::span<const LidarPoint> points, const Lidar& lidar);

}  // namespace msp
