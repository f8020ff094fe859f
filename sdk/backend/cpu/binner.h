#pragma once

#include <hwy/contrib/sort/vqsort.h>
#include <tbb/enumerable_thread_specific.h>

#include <vector>

#include "backend/cpu/kernels.h"

namespace msp::cpu {

// Lists the records that touch each tile, front to back. The result does not depend on the thread count.
class Binner {
 public:
  // Also numbers each record's hits. False, with nothing listed, if there could be more than `most_hits`.
  bool bin(std::span<Record> records, ImageSize size, std::size_t most_hits);

  std::size_t hit_count() const { return hits_.size(); }
  std::size_t tile_count() const { return tile_starts_.size() - 1; }
  Tile tile(std::size_t index, std::span<const Record> records) const;

 private:
  // What one task finds in a run of records.
  struct Share {
    std::span<Record> records;
    std::uint64_t candidates = 0;
    std::vector<Hit> hits;
    std::uint32_t first_hit = 0;
    std::vector<std::uint32_t> cursors;  // For each tile: first a count, then where the next key goes.
  };

  void find_hits(Share& share, const Record* first_record) const;
  void place_hits(Share& share, std::span<const Record> records);

  ImageSize grid_;
  std::vector<Share> shares_;
  std::vector<Hit> hits_;
  std::vector<std::uint64_t> keys_;
  std::vector<std::uint32_t> tile_starts_;
  tbb::enumerable_thread_specific<hwy::Sorter> sorters_;
};

}  // namespace msp::cpu
