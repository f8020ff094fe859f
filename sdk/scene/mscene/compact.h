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

// Fails unless they fit the planes, and the tile's pages have `splats` in all.
void check_quantisers(const fb::Tile& tile, std::size_t splats);
// Fills the rows of one page of a tile that has passed that check. `first` splats come before it.
void dequantise(const fb::Tile& tile, const fb::Page& stored, std::size_t first, std::size_t splats,
                SplatRows& rows);

}  // namespace msp::mscene
