#include "train/point_index.h"

#include <algorithm>

#include "scene/paging.h"

namespace msp {

double PointsInView::depth_quantile(double quantile) {
  const auto nth = sample.begin() + std::ptrdiff_t(quantile * double(sample.size() - 1));
  std::ranges::nth_element(sample, nth, {}, &PointInView::depth);
  return nth->depth;
}

PointIndex::PointIndex(std::span<const SeedPoint> points) : points_(points) {
  std::vector<Placement> placements(points.size());
  std::ranges::transform(points, placements.begin(),
                         [](const SeedPoint& point) { return Placement{point.position}; });
  order_ = page_order(placements);
  std::vector<Extent> extents(pages_for(order_.size()));
  for (std::size_t i = 0; i < order_.size(); ++i) {
    extents[i / kPageSize].centres.include(points[order_[i]].position);
  }
  pages_ = BoundsTree(extents);
}

PointsInView PointIndex::in_view(const Camera& camera, std::size_t most_probes) const {
  std::vector<std::uint32_t> pages;
  pages_.for_each_seen({camera, {camera.size}, 0}, [&](std::uint32_t page) { pages.push_back(page); });
  const std::size_t places = pages.size() * kPageSize, stride = 1 + places / most_probes;
  PointsInView seen;
  const Optics optics = camera.optics();
  for (std::size_t place = 0; place < places; place += stride) {
    const std::size_t rank = std::size_t{pages[place / kPageSize]} * kPageSize + place % kPageSize;
    if (rank >= order_.size()) break;
    const Vec3d point = camera.pose.rotation * (points_[order_[rank]].position - camera.pose.position);
    if (const auto at = optics.in_image(point)) {
      seen.sample.push_back({at->u / camera.size.width, at->v / camera.size.height, at->depth});
    }
  }
  if (!points_.empty())
    seen.share = std::min(1.0, double(seen.sample.size() * stride) / double(points_.size()));
  return seen;
}

}  // namespace msp
