#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/monitor.h"

namespace msp::sog {

// Sorts vectors into entries by k-means in a tree, so that both building and searching take time in
// proportion to the logarithm of the number of entries. The result depends on the samples alone.
class Palette {
 public:
  static constexpr std::size_t kBranching = 16;
  // One coordinate of each of a node's centres, side by side so that they are compared at once.
  using Lanes = std::array<float, kBranching>;

  // `samples` holds one or more vectors of `dimensions` values, whose squares are finite.
  Palette(std::span<const float> samples, std::size_t dimensions, std::size_t most_entries,
          const Monitor& monitor);

  std::size_t size() const { return size_; }
  // The nearest entry, or one that is almost as near. Thread-safe.
  std::uint32_t find(const float* vector) const;

 private:
  struct Child {
    std::uint32_t index;  // Of an entry or a node.
    bool is_entry;
  };
  struct Node {
    std::vector<Lanes> centres;
    std::vector<Child> children;
  };

  std::vector<Node> nodes_;
  std::size_t size_ = 0;
};

}  // namespace msp::sog
