#include "train/outlook.h"

#include <algorithm>
#include <numeric>

#include "core/parallel.h"
#include "train/recipe.h"

namespace msp {
namespace {

constexpr std::size_t kLeastPointsForClearance = 100;
// The nearest few points of a view are often outliers.
constexpr double kNearestShare = 0.01;

}  // namespace

Outlook outlook_of(const PointIndex& points, std::span<const TrainedView> views) {
  Outlook outlook{std::vector<float>(views.size()), std::vector<Vec3d>(views.size()),
                  std::vector<double>(views.size())};
  std::vector<double> shares(views.size());
  for_each_index("finding points in view", views.size(), [&](std::size_t view) {
    const Camera& camera = views[view].camera;
    PointsInView seen = points.in_view(camera);
    shares[view] = seen.share;
    const std::optional<PixelRay> middle =
        camera.optics().ray(camera.size.width / 2.0, camera.size.height / 2.0);
    outlook.subjects[view] = seen.sample.empty() || !middle
                                 ? camera.pose.position
                                 : camera.point_at(*middle, seen.depth_quantile(0.5));
    outlook.distances[view] = length(outlook.subjects[view] - camera.pose.position);
    if (seen.sample.size() < kLeastPointsForClearance) return;
    outlook.clear_depths[view] = recipe::kClearance * float(seen.depth_quantile(kNearestShare));
  });
  // A view with no point says nothing of the scene's size.
  std::erase(shares, 0.0);
  if (!shares.empty())
    outlook.share_in_view = std::reduce(shares.begin(), shares.end()) / double(shares.size());
  return outlook;
}

}  // namespace msp
