#pragma once

#include <memory>

#include "scene/mscene/tile.h"
#include "scene/validity.h"

namespace msp::mscene {

// What it takes to read the chunks of an open file.
struct ChunkFile {
  std::shared_ptr<const ByteSource> source;
  std::uint64_t length = 0;
  Appearance appearance;
  bool checkpoint = false;

  Bytes read(const std::optional<ChunkRef>& ref, std::string_view type, std::uint64_t number) const {
    if (!ref) fail(Status::corrupt, "the index does not list it");
    return read_chunk(*source, length, *ref, type, number);
  }

  // `name` is what messages call the tile.
  std::vector<Page> read_tile(const Entry& entry, const TileLabel& label, const std::string& name,
                              WithOptimiser with_optimiser) const {
    const std::string optimiser_name = fmt::format("{}: optimiser state of {}", source->name(), name);
    // Fetched first, so that reading with and then without it finds damage to both chunks.
    std::optional<Bytes> optimiser;
    if (with_optimiser == WithOptimiser::yes && checkpoint) {
      optimiser =
          with_context(optimiser_name, [&] { return read(entry.optimiser, label.optimiser, label.number); });
    }
    std::vector<Page> pages = with_context(fmt::format("{}: {}", source->name(), name), [&] {
      auto decoded = decode_tile(read(entry.tile, label.splats, label.number), appearance.sh_degree);
      if (!entry.describes(describe_tile(decoded))) fail(Status::corrupt, "it does not match the index");
      return decoded;
    });
    if (optimiser) with_context(optimiser_name, [&] { decode_optimiser(*optimiser, pages); });
    return pages;
  }

  // Entries can share a chunk, and so claim far more work than the file is long.
  void check_room_for(std::uint64_t tiles) const {
    if (tiles > length / kChunkHeaderBytes)
      fail(Status::corrupt, "it claims {} tiles, more than its {} bytes can hold", tiles, length);
  }
};

}  // namespace msp::mscene
