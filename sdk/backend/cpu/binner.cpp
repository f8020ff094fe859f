#include "backend/cpu/binner.h"

#include <tbb/task_arena.h>

#include <bit>

#include "core/parallel.h"

namespace msp::cpu {

bool Binner::bin(std::span<Record> records, ImageSize size, std::size_t most_hits) {
  grid_ = tile_grid(size);
  const std::size_t tiles = msp::tile_count(size);
  shares_.resize(std::size_t{4} * tbb::this_task_arena::max_concurrency());
  for_each_index("count_candidates", shares_.size(), [&](std::size_t index) {
    Share& share = shares_[index];
    const std::size_t first = index * records.size() / shares_.size();
    share.records = records.subspan(first, (index + 1) * records.size() / shares_.size() - first);
    share.candidates = 0;
    for (const Record& record : share.records) {
      if (record.visible()) share.candidates += tile_bounds(record.pixels).area();
    }
  });
  std::uint64_t candidates = 0;
  for (const Share& share : shares_) candidates += share.candidates;
  if (candidates > most_hits) return false;

  for_each_index("find_hits", shares_.size(), [&](std::size_t index) {
    Share& share = shares_[index];
    share.cursors.assign(tiles, 0);
    find_hits(share, records.data());
  });
  std::uint32_t total = 0;
  for (Share& share : shares_) share.first_hit = std::exchange(total, total + share.hits.size());
  hits_.resize(total);
  keys_.resize(total);
  tile_starts_.resize(tiles + 1);
  std::uint32_t next = 0;
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    tile_starts_[tile] = next;
    for (Share& share : shares_) next += std::exchange(share.cursors[tile], next);
  }
  tile_starts_[tiles] = next;

  for_each_index("place_hits", shares_.size(),
                 [&](std::size_t index) { place_hits(shares_[index], records); });
  for_each_index("sort_list", tiles, [&](std::size_t tile) {
    sorters_.local()(keys_.data() + tile_starts_[tile], tile_starts_[tile + 1] - tile_starts_[tile],
                     hwy::SortAscending());
  });
  return true;
}

void Binner::find_hits(Share& share, const Record* first_record) const {
  share.hits.clear();
  for (Record& record : share.records) {
    if (!record.visible()) continue;
    record.first_hit = std::uint32_t(share.hits.size());
    const Rectangle tiles = tile_bounds(record.pixels);
    // An ellipse meets every tile of its bounds if they are a single row or column.
    const bool solid = tiles.width() == 1 || tiles.height() == 1;
    for (int y = tiles.top; y <= tiles.bottom; ++y) {
      for (int x = tiles.left; x <= tiles.right; ++x) {
        if (!solid && !touches(record.footprint, x * kTileSide, y * kTileSide, kTileSide)) continue;
        const std::uint32_t tile = y * grid_.width + x;
        share.hits.push_back({std::uint32_t(&record - first_record), tile});
        ++share.cursors[tile];
      }
    }
    record.hit_count = std::uint32_t(share.hits.size()) - record.first_hit;
  }
}

void Binner::place_hits(Share& share, std::span<const Record> records) {
  for (Record& record : share.records) record.first_hit += share.first_hit;
  std::uint32_t number = share.first_hit;
  for (const Hit& hit : share.hits) {
    const auto depth = std::bit_cast<std::uint32_t>(records[hit.record].footprint.depth);
    keys_[share.cursors[hit.tile]++] = std::uint64_t{depth} << 32 | number;
    hits_[number++] = hit;
  }
}

Tile Binner::tile(std::size_t index, std::span<const Record> records) const {
  return {int(index % grid_.width) * kTileSide, int(index / grid_.width) * kTileSide,
          std::span(keys_).subspan(tile_starts_[index], tile_starts_[index + 1] - tile_starts_[index]),
          hits_.data(), records.data()};
}

}  // namespace msp::cpu
