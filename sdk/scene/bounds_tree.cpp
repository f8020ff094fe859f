#include "scene/bounds_tree.h"

namespace msp {

BoundsTree::BoundsTree(std::span<const Extent> items) {
  if (items.empty()) return;
  nodes_.reserve(2 * items.size());
  nodes_.emplace_back();
  fill(0, items);
}

void BoundsTree::set(std::uint32_t item, const Extent& extent) {
  std::uint32_t index = leaves_[item];
  nodes_[index].extent = extent;
  while (index != 0) {
    index = nodes_[index].parent;
    refit(index);
  }
}

std::uint32_t BoundsTree::add_after(std::uint32_t item) {
  const std::uint32_t leaf = leaves_[item], children = branch(leaf), added = std::uint32_t(leaves_.size());
  place(item, children, nodes_[leaf].extent);
  place(added, children + 1, {});
  return added;
}

std::uint32_t BoundsTree::branch(std::uint32_t index) {
  const auto children = std::uint32_t(nodes_.size());
  nodes_.insert(nodes_.end(), 2, {.parent = index});
  return nodes_[index].children = children;
}

void BoundsTree::fill(std::uint32_t index, std::span<const Extent> items) {
  if (items.size() == 1) return place(std::uint32_t(leaves_.size()), index, items.front());
  const std::uint32_t children = branch(index);
  fill(children, items.first(items.size() / 2));
  fill(children + 1, items.subspan(items.size() / 2));
  refit(index);
}

void BoundsTree::place(std::uint32_t item, std::uint32_t index, const Extent& extent) {
  if (item == leaves_.size()) leaves_.emplace_back();
  leaves_[item] = index;
  nodes_[index].item = item;
  nodes_[index].extent = extent;
}

void BoundsTree::refit(std::uint32_t index) {
  Node& node = nodes_[index];
  node.extent = nodes_[node.children].extent;
  node.extent.include(nodes_[node.children + 1].extent);
}

}  // namespace msp
