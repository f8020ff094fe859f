#include "math/lidar.h"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

namespace msp {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr std::size_t kMostBeams = 1024;
constexpr double kMostColumns = 16384, kMostRows = 2048, kMostRange = 2000, kMostPeriod = 10;
// A road seen at a glance changes its range quickly from row to row, so rows are much finer than beams.
constexpr double kRowsPerBeam = 8, kRowsPerStep = 2;
// Beams do not all start at the eye, so near points lie above and below them.
constexpr double kMargin = 3 * kTurn / 360;

double columns_of(const Lidar& lidar) {
  return std::max(1.0, std::round((lidar.most_azimuth - lidar.least_azimuth) / lidar.azimuth_step));
}

}  // namespace

double Lidar::wrapped(double azimuth) const {
  return middle_azimuth() + std::remainder(azimuth - middle_azimuth(), kTurn);
}

double Lidar::time_at(double azimuth) const { return (middle_azimuth() - wrapped(azimuth)) / kTurn * period; }

// The comparisons are written so that NaN fails them.
std::string Lidar::fault() const {
  if (elevations.empty() || elevations.size() > kMostBeams)
    return fmt::format("it has {} beams, not 1 to {}", elevations.size(), kMostBeams);
  if (!std::ranges::all_of(elevations, [](double angle) { return abs(angle) < kTurn / 4; }))
    return "a beam's elevation is not between straight down and straight up";
  const double span = most_azimuth - least_azimuth;
  if (!(span > 0 && span <= kTurn * (1 + 1e-9))) return "its span of azimuth is empty, or more than a turn";
  if (!(azimuth_step > 0 && span / azimuth_step <= kMostColumns))
    return fmt::format("its step of azimuth must give from 1 to {} columns", kMostColumns);
  if (!(abs(period) <= kMostPeriod)) return fmt::format("its period is not within {} s", kMostPeriod);
  if (!(least_range >= 0 && least_range < most_range && most_range <= kMostRange))
    return fmt::format("its ranges, {} to {}, do not rise within 0 to {} m", least_range, most_range,
                       kMostRange);
  if (!is_rotation(mount.rotation) || !std::isfinite(length(mount.position) + length(eye) + delay))
    return "its mount is not a rotation and a finite position";
  return {};
}

Camera range_camera(const Lidar& lidar) {
  const auto [lowest, highest] = std::ranges::minmax(lidar.elevations);
  const double span = lidar.most_azimuth - lidar.least_azimuth, columns = columns_of(lidar);
  const double top = highest + kMargin, height = top - lowest + kMargin;
  const double spacing = height / double(lidar.elevations.size());
  const double rows = std::min(
      std::ceil(height / std::min(spacing / kRowsPerBeam, span / columns / kRowsPerStep)), kMostRows);
  const Vec3d ahead{std::cos(lidar.middle_azimuth()), std::sin(lidar.middle_azimuth()), 0};
  return {
      .size = {std::uint32_t(columns), std::uint32_t(rows)},
      .lens = {columns / span, rows / height, columns / 2, top * rows / height, LensModel::equirectangular},
      .pose = Pose::look_at(lidar.eye, lidar.eye + ahead, {0, 0, 1}),
      .shutter = {.across = lidar.period * span / kTurn},
      .range = lidar.most_range};
}

LidarRay ray_towards(const Lidar& lidar, const Camera& camera, double azimuth, double elevation) {
  const Lens& lens = camera.lens;
  return {float(lens.cx + lens.fx * (lidar.middle_azimuth() - lidar.wrapped(azimuth))),
          float(lens.cy - lens.fy * elevation)};
}

Vec3d direction_of(const Camera& camera, const LidarRay& ray) {
  const double right = (ray.u - camera.lens.cx) / camera.lens.fx,
               down = (ray.v - camera.lens.cy) / camera.lens.fy;
  return Vec3d{std::cos(down) * std::sin(right), std::sin(down), std::cos(down) * std::cos(right)} *
         camera.pose.rotation;
}

std::vector<LidarRay> all_rays(const Lidar& lidar) {
  const Camera camera = range_camera(lidar);
  std::vector<LidarRay> rays;
  rays.reserve(camera.size.width * lidar.elevations.size());
  for (std::uint32_t column = 0; column < camera.size.width; ++column) {
    for (const double elevation : lidar.elevations)
      rays.push_back({float(column) + 0.5F, ray_towards(lidar, camera, 0, elevation).v});
  }
  return rays;
}

}  // namespace msp
