#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "scene/extent.h"

namespace msp {

// A list of extents that answers "which can this camera see?" in time that follows the answer. It groups runs
// of the list, so it is tight when neighbours there are neighbours in space, as page_order() leaves them.
class BoundsTree {
 public:
  BoundsTree() = default;
  // Items are numbered as they come.
  explicit BoundsTree(std::span<const Extent> items);

  void set(std::uint32_t item, const Extent& extent);
  // Lists a new, empty item straight after this one, and returns its number, which is the next unused one.
  std::uint32_t add_after(std::uint32_t item);

  // Calls visit(item), in the order of the list, where test(extent) holds. The test must hold for whatever
  // includes an extent that it holds for.
  template <class Test, class Visit>
  void for_each(const Test& test, const Visit& visit) const {
    if (!nodes_.empty()) descend(0, test, visit);
  }
  // The same, for the items that may be seen.
  template <class Visit>
  void for_each_seen(const Sight& sight, const Visit& visit) const {
    for_each([&](const Extent& extent) { return sight.may_see(extent); }, visit);
  }

 private:
  struct Node {
    Extent extent;
    std::uint32_t parent = 0;
    std::uint32_t children = 0;  // The first of two neighbours; 0 in a leaf.
    std::uint32_t item = 0;      // Of a leaf.
  };

  template <class Test, class Visit>
  void descend(std::uint32_t index, const Test& test, const Visit& visit) const {
    const Node& node = nodes_[index];
    if (!test(node.extent)) return;
    if (node.children == 0) return visit(node.item);
    descend(node.children, test, visit);
    descend(node.children + 1, test, visit);
  }

  std::uint32_t branch(std::uint32_t index);
  void fill(std::uint32_t index, std::span<const Extent> items);
  void place(std::uint32_t item, std::uint32_t index, const Extent& extent);
  void refit(std::uint32_t index);

  std::vector<Node> nodes_;
  std::vector<std::uint32_t> leaves_;  // For each item.
};

}  // namespace msp
