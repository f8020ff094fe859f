#include "scene/levels/grain.h"

#include "scene/quantile.h"
#include "scene/validity.h"

namespace msp::levels {
namespace {

// This share of the photos that show a page have pixels no larger there than its grain.
constexpr double kShareOfPhotos = 0.5;

}  // namespace

GrainFinder::GrainFinder(const std::optional<TrainingRecord>& training) {
  if (!training) return;
  downscale_ = training->downscale;
  for (const TrainedView& view : training->views)
    photos_.emplace_back(view.camera, Window{view.camera.size}, 0);
}

void GrainFinder::mark(std::span<Page> pages) const {
  Extent tile;
  for (const Page& page : pages) tile.include(extent_of(page.record));
  std::vector<const Viewpoint*> near;
  for (const Viewpoint& photo : photos_) {
    if (photo.sight.may_see(tile)) near.push_back(&photo);
  }
  if (near.empty()) return;
  std::vector<const Viewpoint*> seeing;
  for (Page& page : pages) {
    const Box centres = page.record.centres();
    seeing.clear();
    std::ranges::copy_if(near, std::back_inserter(seeing),
                         [&](const Viewpoint* photo) { return photo->sight.may_see({centres, 0}); });
    const auto pixel_size = [middle = centres.centre()](const Viewpoint* photo) {
      return photo->pixel_size({middle, middle});
    };
    page.record.grain =
        float(std::min(downscale_ * quantile_of(seeing.empty() ? near : seeing, kShareOfPhotos, pixel_size),
                       kMaxCoordinate / 2));
  }
}

}  // namespace msp::levels
