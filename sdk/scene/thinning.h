#pragma once

#include <cstdint>
#include <vector>

#include "scene/page.h"

namespace msp {

// Some splats of a tile, page by page.
struct TileSplats {
  std::vector<Splat> splats;
  std::vector<std::size_t> page_ends;
};

// Chooses an exact number of splats in two passes over them, in constant memory. They rank by opacity times
// area, but the best of each tile come first, and then the best few of each page, so that a place of small
// splats is not emptied for one of large splats.
class Thinning {
 public:
  using Ranks = std::vector<std::uint16_t>;  // Higher is better.

  Thinning(std::uint64_t splats, std::uint64_t kept);

  // Thread-safe, also during the calls below.
  Ranks ranks(const TileSplats& tile) const;

  // The first pass counts every rank. After settle(), the second asks once about each.
  void count(const Ranks& ranks);
  void settle();
  bool keeps(std::uint16_t rank);

 private:
  std::uint64_t kept_;
  double favoured_share_;  // Of each page.
  std::vector<std::uint64_t> counts_;
  // Splats of the lowest rank that is kept are taken at even intervals.
  std::size_t lowest_ = 0;
  std::uint64_t kept_of_lowest_ = 0, credit_ = 0;
};

}  // namespace msp
