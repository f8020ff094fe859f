// Prunes, splits and re-pages the splats of one region.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/block_pool.h"
#include "scene/source.h"

namespace msp {

// A region's pages, in host memory.
struct RegionPages {
  std::span<const PageRecord> records;
  std::span<const Block> blocks;
};

// The tension of each splat that is not to be pruned.
std::vector<float> surviving_tensions(const RegionPages& region, bool prunes_hidden);

struct Regrowth {
  bool prunes_hidden = false;
  std::size_t splits = 0;  // Of the tensest survivors.
  std::uint64_t first_page_id = 0;
};

// Fills `to`, which has just the pages for the survivors and the splits, and returns their records: as two
// regions if they are too many for one. Statistics start afresh, and so does Adam for the halves of a split,
// which lets them move apart quickly.
std::vector<std::vector<PageRecord>> regrow(const RegionPages& region, const Regrowth& regrowth,
                                            std::span<const Block> to);

// Leaves room for a page's splats to move and swell until it is next maintained.
PageBound with_slack(const PageBound& tight);

}  // namespace msp
