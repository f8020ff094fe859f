#include <algorithm>
#include <utility>

#include "capture/driving/kitti.h"
#include "scene/quantile.h"

namespace msp::kitti {
namespace {

constexpr std::size_t kLeastLasers = 4, kMostLasers = 256;

double distance_of(const Vec3f& p) { return std::sqrt(double(p.x) * p.x + double(p.y) * p.y); }

using Ring = std::vector<Vec3f>;

// A ring ends where the azimuth, from 0 to a whole turn, falls back. Points about dead ahead, which may be of
// either ring, are left out.
std::vector<Ring> rings_of(const Cloud& points) {
  constexpr double kAhead = 0.02, kLeastFall = 0.2;
  std::vector<Ring> rings;
  double last = HUGE_VAL;
  for (const LidarPoint& point : points) {
    const Vec3f& p = point.position;
    if (p.x >= 0 && abs(p.y) <= kAhead * p.x) continue;
    const double azimuth = std::atan2(-p.y, -p.x);
    if (std::exchange(last, azimuth) > azimuth + kLeastFall) rings.emplace_back();
    if (rings.size() > kMostLasers) return {};
    rings.back().push_back(p);
  }
  return rings;
}

// Least squares of z / distance against 1 / distance. A ring at one distance starts at the origin.
Cone fitted_cone(const Ring& ring) {
  constexpr double kLeastVariance = 1e-7;
  double x = 0, y = 0, xx = 0, xy = 0;
  const double weight = 1 / double(ring.size());
  for (const Vec3f& p : ring) {
    const double nearness = 1 / distance_of(p), slope = p.z * nearness;
    x += weight * nearness;
    y += weight * slope;
    xx += weight * nearness * nearness;
    xy += weight * nearness * slope;
  }
  const double height = (xy - x * y) / (xx - x * x + kLeastVariance);
  return {height, y - height * x};
}

double height_over(const Cone& cone, const Vec3f& p, double distance) {
  return p.z - cone.height - cone.slope * distance;
}

}  // namespace

std::vector<Cone> find_cones(std::span<const Cloud> sweeps) {
  constexpr double kMostMiss = 1e-3;  // Radians.
  std::vector<std::vector<Ring>> all;
  for (const Cloud& sweep : sweeps) all.push_back(rings_of(sweep));
  // A laser may meet nothing in a sweep.
  std::vector<Ring> rings(
      std::size_t(quantile_of(all, 0.7, [](const auto& one) { return double(one.size()); })));
  if (rings.size() < kLeastLasers) return {};
  for (const std::vector<Ring>& own : all) {
    for (std::size_t i = 0; own.size() == rings.size() && i < own.size(); ++i)
      rings[i].insert(rings[i].end(), own[i].begin(), own[i].end());
  }
  std::vector<Cone> cones;
  for (const Ring& ring : rings) {
    const Cone cone = fitted_cone(ring);
    const auto is_on = [&](const Vec3f& p) {
      return abs(height_over(cone, p, distance_of(p))) <= kMostMiss * distance_of(p);
    };
    if (2 * std::ranges::count_if(ring, is_on) > std::ssize(ring)) cones.push_back(cone);
  }
  if (2 * cones.size() <= rings.size()) return {};
  std::ranges::sort(cones, std::greater(), &Cone::slope);
  return cones;
}

Cloud with_beams(Cloud points, std::span<const Cone> cones) {
  if (cones.empty()) return points;
  for (LidarPoint& point : points) {
    const auto over = [&, distance = distance_of(point.position)](const Cone& cone) {
      return height_over(cone, point.position, distance);
    };
    // The cones do not cross, so the nearest is one of the two that the point lies between.
    std::size_t above = 0, below = cones.size() - 1;
    while (below - above > 1) {
      const std::size_t middle = (above + below) / 2;
      (over(cones[middle]) < 0 ? above : below) = middle;
    }
    point.beam = std::int32_t(abs(over(cones[above])) <= abs(over(cones[below])) ? above : below);
  }
  return points;
}

}  // namespace msp::kitti
