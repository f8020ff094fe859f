#pragma once

#include <vector>

#include "scene/source.h"

namespace msp::levels {

// A merged tile has this many times fewer splats than its children, so all of them add a third to a scene.
inline constexpr std::size_t kMergeRatio = 4;

struct Node {
  BranchId id;
  std::uint64_t tiles = 1;
  std::uint64_t source_tile = 0;      // Of a leaf.
  std::vector<std::size_t> children;  // Earlier nodes.
};

// Groups neighbouring tiles, and then groups, about four at a time. The root is last.
std::vector<Node> plan_tree(const SceneSource& scene);

}  // namespace msp::levels
