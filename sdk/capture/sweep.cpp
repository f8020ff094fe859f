#include "capture/sweep.h"

#include <algorithm>

namespace msp {
namespace {

// Fills the gaps in a beam's columns, which are sorted, with a ray for each step that they lack.
void add_drops(std::span<const float> columns, float width, float row, std::vector<LidarRay>& rays) {
  // A sensor's steps are not quite even.
  constexpr float kLeastGap = 1.7F;
  float last = -0.5F;
  for (std::size_t index = 0; index <= columns.size(); ++index) {
    const float next = index < columns.size() ? columns[index] : width + 0.5F, gap = next - last;
    const int steps = gap >= kLeastGap ? int(std::lround(gap)) : 0;
    for (int step = 1; step < steps; ++step) rays.push_back({last + gap * float(step) / float(steps), row});
    last = next;
  }
}

}  // namespace

Camera camera_of(const Sweep& sweep, const Lidar& lidar) {
  Camera camera = range_camera(lidar).carried(sweep.pose, sweep.velocity);
  camera.time = sweep.time;
  return camera;
}

TimedPoint in_world(const LidarPoint& point, const Sweep& sweep, const Lidar& lidar) {
  const Vec3d own = cast<double>(point.position), sight = own - lidar.eye;
  const double later = lidar.time_at(std::atan2(sight.y, sight.x));
  return {advanced(sweep.pose, sweep.velocity, later)(own), sweep.time + later};
}

std::vector<LidarRay> rays_of(std::span<const LidarPoint> points, const Lidar& lidar) {
  const Camera camera = range_camera(lidar);
  const auto width = float(camera.size.width), height = float(camera.size.height);
  std::vector<LidarRay> rays;
  std::vector<std::vector<float>> columns(lidar.elevations.size());
  bool knows_beams = !points.empty();
  for (const LidarPoint& point : points) {
    const Vec3d sight = cast<double>(point.position) - lidar.eye;
    LidarRay ray = ray_towards(lidar, camera, std::atan2(sight.y, sight.x),
                               std::atan2(sight.z, std::hypot(sight.x, sight.y)));
    ray.range = float(length(sight));
    ray.intensity = point.intensity;
    if (!(ray.u >= 0 && ray.u < width)) continue;
    knows_beams = knows_beams && std::size_t(point.beam) < columns.size();
    if (knows_beams) columns[point.beam].push_back(ray.u);
    if (ray.range > lidar.least_range && ray.range < lidar.most_range) rays.push_back(ray);
  }
  for (std::size_t beam = 0; knows_beams && beam < columns.size(); ++beam) {
    std::ranges::sort(columns[beam]);
    add_drops(columns[beam], width, ray_towards(lidar, camera, 0, lidar.elevations[beam]).v, rays);
  }
  std::erase_if(
      rays, [&](const LidarRay& ray) { return ray.u < 0 || ray.u >= width || ray.v < 0 || ray.v >= height; });
  std::ranges::stable_sort(rays, {}, [](const LidarRay& ray) { return std::pair(int(ray.u), ray.v); });
  return rays;
}

}  // namespace msp
