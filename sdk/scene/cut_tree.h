#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "scene/splat_shelf.h"

namespace msp {

// A k-d tree, found from a sample, whose cells hold about equal shares of a pile. Cells are numbered from the
// low side of each cut to its high side, and cut C lies between cells C and C + 1.
class CutTree {
 public:
  // The pile has many more records than `cells`.
  CutTree(Pile& pile, std::size_t cells);

  int axis_of(std::size_t cut) const { return cuts_[cut].axis; }
  // `index` is the record's place in the pile. It settles ties, so even equal positions are shared out.
  std::size_t cell_of(const Vec3d& position, std::uint64_t index) const { return find(position, index, 0); }
  // The cell that a point on the low side of a cut would lie in, were it just across.
  std::size_t cell_across(std::size_t cut, const Vec3d& position) const { return find(position, 0, cut + 1); }

 private:
  struct Sample {
    Vec3d position;
    std::uint64_t index = 0;
  };
  struct Cut {
    int axis = 0;
    std::pair<double, std::uint64_t> least_above;  // A coordinate and an index.
  };

  void split(std::span<Sample> samples, std::size_t first_cell, std::size_t end_cell);
  std::size_t find(const Vec3d& position, std::uint64_t index, std::size_t least_cell) const;

  std::vector<Cut> cuts_;
};

}  // namespace msp
