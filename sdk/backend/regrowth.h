// What a back end takes to prune, split and re-page the splats of a region.
#pragma once

#include <span>

#include "math/regrowth.h"
#include "scene/page.h"

namespace msp {

// Room for one page, on the device or the host.
using Block = PackedSplats*;

MSP_HD PackedState& state_of(Block block) { return static_cast<PackedState&>(*block); }

struct RegionPages {
  std::span<const PageRecord> records;
  std::span<const Block> blocks;
};

// Statistics start afresh, and so does Adam for the halves of a split, which lets them move apart quickly. A
// half is placed as its whole was.
struct Regrowth {
  RegionPages from;
  std::size_t splits = 0;      // Of the tensest survivors.
  std::span<const Block> to;   // Just the pages for the survivors and the splits.
  std::span<PageRecord> made;  // For each of those: all but its id, with a bound that has no slack.
};

// Pages that are too many for one region make two. This is where the second starts, or else 0.
constexpr std::size_t second_region_start(std::size_t pages) { return pages > kPagesPerTile ? pages / 2 : 0; }

}  // namespace msp
