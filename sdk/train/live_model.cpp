#include "train/live_model.h"

namespace msp {

LiveModel::LiveModel(PageCache& cache, const Appearance& appearance, const TrainingRecord& run,
                     const std::optional<Georeference>& georeference)
    : cache_(cache),
      run_(run),
      regions_(cache.table().regions()),
      summary_{.appearance = appearance,
               .splats = cache.table().splat_count(),
               .tiles = regions_.size(),
               .has_optimiser = !regions_.empty(),
               .georeference = georeference} {
  cache.settle();
  for (std::size_t index = 0; index < regions_.size(); ++index) summary_.centres.include(tile(index).centres);
}

TileSummary LiveModel::tile(std::uint64_t index) const {
  TileSummary tile;
  for (const PageRecord& page : cache_.table().pages(regions_.at(index))) {
    tile.splats += page.count;
    tile.centres.include(page.centres());
  }
  return tile;
}

}  // namespace msp
