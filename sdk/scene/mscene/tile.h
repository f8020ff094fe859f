// The payloads of tile and optimiser chunks. Decoders check every value; encoders trust their callers to
// have.
#pragma once

#include "scene/mscene/index.h"

namespace msp::mscene {

// The counts, the box and the reach of a tile of these pages.
Entry describe_tile(std::span<const Page> pages);

Bytes encode_tile(std::span<const Page> pages, int sh_degree);
Bytes encode_compact_tile(std::span<const Page> pages, int sh_degree);
std::vector<Page> decode_tile(const Bytes& payload, int max_sh_degree);

Bytes encode_optimiser(std::span<const Page> pages);
// Gives the pages of a tile their optimiser rows.
void decode_optimiser(const Bytes& payload, std::span<Page> pages);

}  // namespace msp::mscene
