#include "scene/levels/tree.h"

#include <algorithm>
#include <cmath>

#include "scene/paging.h"

namespace msp::levels {
namespace {

// A tile weighs no less than this, which bounds how many a branch can have.
constexpr std::uint64_t kLeastWeight = kSplatsPerTile / 8;

struct Item {
  Box centres;
  std::uint64_t weight = 0, tile = 0;
};
using Items = std::span<Item>;

std::uint64_t weight_of(Items items) {
  std::uint64_t weight = 0;
  for (const Item& item : items) weight += item.weight;
  return weight;
}

double looseness(Items items) {
  Box box;
  for (const Item& item : items) box.include(item.centres);
  return dot(box.size(), box.size());
}

// Returns how many, from the front, have half of the weight.
std::size_t sort_along(Items items, int axis) {
  std::ranges::sort(items, {},
                    [axis](const Item& item) { return std::pair(item.centres.centre()[axis], item.tile); });
  const std::uint64_t all = weight_of(items);
  std::size_t count = 1;
  for (std::uint64_t lower = items[0].weight;
       count + 1 < items.size() && 2 * lower + items[count].weight < all; ++count) {
    lower += items[count].weight;
  }
  return count;
}

// Cuts them this many times over, each time across the axis that leaves the smallest boxes.
void halve(Items items, int times, std::vector<Items>& parts) {
  if (times == 0 || items.size() == 1) return parts.push_back(items);
  std::array<double, 3> costs{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::size_t count = sort_along(items, axis);
    costs[axis] = looseness(items.first(count)) + looseness(items.subspan(count));
  }
  const std::size_t count = sort_along(items, int(std::ranges::min_element(costs) - costs.begin()));
  halve(items.first(count), times - 1, parts);
  halve(items.subspan(count), times - 1, parts);
}

// `halvings` more of them leave groups of about kMergeRatio full tiles.
void add_branch(Items items, int halvings, std::uint64_t first_tile, std::vector<Node>& nodes) {
  Node node{{first_tile}, items.size(), items[0].tile};
  if (items.size() > 1) {
    // An odd one is spent at the top, where it makes only the root smaller.
    const int times = 2 - halvings % 2;
    std::vector<Items> parts;
    halve(items, halvings > 0 ? times : int(items.size()), parts);
    // So that a scene that is in the order of its tree stays so.
    std::ranges::sort(parts, {}, [](Items part) { return std::ranges::min(part, {}, &Item::tile).tile; });
    for (const Items part : parts) {
      add_branch(part, halvings - times, first_tile, nodes);
      first_tile += part.size();
      node.id.level = std::max(node.id.level, nodes.back().id.level + 1);
      node.children.push_back(nodes.size() - 1);
    }
  }
  nodes.push_back(std::move(node));
}

}  // namespace

std::vector<Node> plan_tree(const SceneSource& scene) {
  std::vector<Item> items;
  for (std::uint64_t index = 0; index < scene.summary().tiles; ++index) {
    const TileSummary tile = scene.tile(index);
    items.push_back({tile.centres, std::max(tile.splats, kLeastWeight), index});
  }
  std::vector<Node> nodes;
  if (items.empty()) return nodes;
  const double groups = double(weight_of(items)) / double(kMergeRatio * kSplatsPerTile);
  add_branch(items, int(std::lround(std::log2(std::max(groups, 1.0)))), 0, nodes);
  return nodes;
}

}  // namespace msp::levels
