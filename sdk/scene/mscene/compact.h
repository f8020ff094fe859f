// The compact encoding of a tile's values. See format/SPEC.md.
#pragma once

#include <span>
#include <vector>

#include "format/tile_generated.h"
#include "scene/page.h"

namespace msp::mscene {

struct CompactTile {
  std::vector<PageRecord> records;  // With origins and bounds for the rounded values.
  std::vector<float> steps;         // Of each page's positions.
  std::vector<fb::Quantiser> rows;
  std::vector<std::uint8_t> planes;
};

CompactTile quantise(std::span<const Page> pages, int sh_degree);
// Fills the rows of pages that have the tile's records.
void dequantise(const fb::Tile& tile, std::span<Page> pages);

}  // namespace msp::mscene
