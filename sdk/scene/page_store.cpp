#include "scene/page_store.h"

#include <algorithm>

namespace msp {

PageStore::PageStore(const Appearance& appearance, std::vector<Page> pages,
                     std::optional<TrainingRecord> training, std::uint64_t bytes_read)
    : pages_(std::move(pages)),
      tiles_((pages_.size() + kPagesPerTile - 1) / kPagesPerTile),
      training_(std::move(training)),
      bytes_read_(bytes_read) {
  for (std::size_t index = 0; index < pages_.size(); ++index) {
    const Page& page = pages_[index];
    TileSummary& tile = tiles_[index / kPagesPerTile];
    tile.splats += page.record.count;
    tile.centres.include(page.tight_centres());
  }
  summary_.appearance = appearance;
  summary_.tiles = tiles_.size();
  summary_.has_optimiser = !pages_.empty() && std::ranges::all_of(pages_, [](const Page& page) {
    return page.optimiser != nullptr;
  });
  for (const TileSummary& tile : tiles_) {
    summary_.splats += tile.splats;
    summary_.centres.include(tile.centres);
  }
}

std::vector<Page> PageStore::read_tile(std::uint64_t index, WithOptimiser with_optimiser) const {
  std::vector<Page> tile;
  const std::size_t end = std::min<std::size_t>((index + 1) * kPagesPerTile, pages_.size());
  for (std::size_t page = index * kPagesPerTile; page < end; ++page) {
    tile.push_back(pages_[page].clone(with_optimiser));
  }
  return tile;
}

}  // namespace msp
