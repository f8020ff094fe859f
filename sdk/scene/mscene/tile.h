// The payloads of tile and optimiser chunks. Decoders check every value; encoders trust their callers to
// have.
#pragma once

#include "scene/mscene/index.h"

namespace msp::mscene {

// The types and the number in the headers of a tile's chunks.
struct TileLabel {
  std::string_view splats, optimiser;
  std::uint64_t number = 0;

  static TileLabel of_branch(const BranchId& id) {
    return {id.level == 0 ? chunk_type::tile : chunk_type::merged, chunk_type::optimiser, id.first_tile};
  }
  static TileLabel of_actor(std::uint64_t actor, std::uint64_t tile) {
    return {chunk_type::actor, chunk_type::actor_optimiser, actor << 32 | tile};
  }
};

// The counts, the box and the reach of a tile of these pages.
Entry describe_tile(std::span<const Page> pages);

Bytes encode_tile(std::span<const Page> pages, int sh_degree);
Bytes encode_compact_tile(std::span<const Page> pages, int sh_degree);
std::vector<Page> decode_tile(const Bytes& payload, int max_sh_degree);

Bytes encode_optimiser(std::span<const Page> pages);
// Gives the pages of a tile their optimiser rows.
void decode_optimiser(const Bytes& payload, std::span<Page> pages);

}  // namespace msp::mscene
