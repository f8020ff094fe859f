#include "train/measured_depth.h"

#include <algorithm>
#include <cmath>

#include "scene/quantile.h"

namespace msp {
namespace {

// Enough that a near surface seldom leaves a cell open for what is hidden behind it.
constexpr double kPointsPerCell = 6;
constexpr std::size_t kMostPoints = std::size_t(kPointsPerCell) * kMaxDepthSide * kMaxDepthSide / 2;
// Depths belong to one surface if their ratio is within these: in a cell, and between neighbours.
constexpr float kSameInCell = 1.03F, kSameBetweenCells = 1.1F;

DepthMap without_edges(const DepthMap& map) {
  DepthMap kept = map;
  for (std::uint32_t y = 0; y < map.height; ++y) {
    for (std::uint32_t x = 0; x < map.width; ++x) {
      const float furthest = map.depths[y * map.width + x] * kSameBetweenCells;
      if (furthest == 0) continue;
      for (std::uint32_t row = std::max(y, 1U) - 1; row < std::min(y + 2, map.height); ++row) {
        for (std::uint32_t column = std::max(x, 1U) - 1; column < std::min(x + 2, map.width); ++column) {
          if (map.depths[row * map.width + column] > furthest) kept.depths[row * map.width + column] = 0;
        }
      }
    }
  }
  return kept;
}

}  // namespace

std::shared_ptr<const DepthMap> MeasuredDepths::of(const Photo& photo) const {
  DepthMap map = load_depths(photo);
  if (map.depths.empty() && !lidar_.empty()) map = from_lidar(photo.camera);
  return map.depths.empty() ? nullptr : std::make_shared<DepthMap>(without_edges(map));
}

// Each cell has the mean depth of its nearest surface.
DepthMap MeasuredDepths::from_lidar(const Camera& camera) const {
  const std::vector<PointInView> points = index_.in_view(camera, kMostPoints).sample;
  if (points.empty()) return {};
  const double shrink =
      std::sqrt(double(points.size()) / kPointsPerCell / camera.size.width / camera.size.height);
  DepthMap map = blank_depth_map(camera.size, shrink);
  for (const PointInView& point : points) {
    float& nearest = map.depths[map.index(point.x, point.y)];
    if (nearest == 0 || point.depth < nearest) nearest = float(point.depth);
  }
  std::vector<float> sums(map.depths.size()), counts(sums.size());
  for (const PointInView& point : points) {
    const std::size_t cell = map.index(point.x, point.y);
    if (point.depth > map.depths[cell] * kSameInCell) continue;
    sums[cell] += float(point.depth);
    ++counts[cell];
  }
  std::ranges::transform(sums, counts, map.depths.begin(),
                         [](float sum, float count) { return sum / std::max(count, 1.0F); });
  return map;
}

double depth_ratio(const PointsInView& points, const DepthMap& map) {
  constexpr std::size_t kLeastPoints = 20;
  constexpr double kLeastShareInSight = 0.1;
  std::vector<double> ratios;
  for (const PointInView& point : points.sample) {
    if (const float depth = map.depths[map.index(point.x, point.y)]; depth > 0) {
      ratios.push_back(point.depth / depth);
    }
  }
  return ratios.size() < kLeastPoints ? 1 : quantile_of(ratios, kLeastShareInSight);
}

void check_depth_ratios(std::span<const double> ratios, std::span<const TrainedView> views,
                        const Monitor& monitor) {
  const double usual = quantile_of(ratios, 0.5);
  if (usual > 0.8 && usual < 1.3) return;
  const std::string message = fmt::format(
      "{}: the capture's points lie {:.3g} times as deep as its measured depths say, as in most photos; the "
      "depths must be in the unit of the poses, which transforms.json gives as depth_unit_scale_factor",
      views[std::ranges::find(ratios, usual) - ratios.begin()].name, usual);
  // Behind walls, nearly all points may be hidden.
  if (usual < 0.6 || usual > 5) fail(Status::corrupt, "{}", message);
  monitor.warn(message);
}

}  // namespace msp
