#include "train/point_depths.h"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "train/recipe.h"

namespace msp {
namespace {

constexpr std::size_t kMostProbes = 30000, kLeastPointsForClearance = 100;
// The nearest few points of a view are often outliers.
constexpr double kNearestShare = 0.01;

}  // namespace

std::vector<PointInView> points_in_view(std::span<const SeedPoint> points, const Camera& camera) {
  std::vector<PointInView> seen;
  std::visit(
      [&](const auto& lens) {
        const auto projector = lens.template projector<double>(camera.size);
        for (std::size_t index = 0; index < points.size(); index += 1 + points.size() / kMostProbes) {
          const auto at =
              projector.project(camera.pose.rotation * (points[index].position - camera.pose.position));
          const double x = at.u / camera.size.width, y = at.v / camera.size.height;
          if (at.depth > 0 && x >= 0 && x < 1 && y >= 0 && y < 1) seen.push_back({x, y, at.depth});
        }
      },
      camera.lens);
  return seen;
}

double depth_quantile(std::vector<PointInView> points, double share) {
  const auto nth = points.begin() + std::ptrdiff_t(share * double(points.size() - 1));
  std::ranges::nth_element(points, nth, {}, &PointInView::depth);
  return nth->depth;
}

std::vector<float> clearances(std::span<const SeedPoint> points, std::span<const TrainedView> views) {
  std::vector<float> depths(views.size());
  tbb::parallel_for(std::size_t{0}, views.size(), [&](std::size_t view) {
    std::vector<PointInView> seen = points_in_view(points, views[view].camera);
    if (seen.size() < kLeastPointsForClearance) return;
    depths[view] = recipe::kClearance * float(depth_quantile(std::move(seen), kNearestShare));
  });
  return depths;
}

}  // namespace msp
