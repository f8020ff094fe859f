// Builds a scene's levels of detail.
#pragma once

#include <functional>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

// A branch of the tree that is being built, with its own splats.
struct BuiltBranch {
  Branch branch;
  std::vector<BranchId> children;
  std::vector<Page> pages;  // With tight bounds.
};

// Called on several threads for the slow part of writing a branch. What it returns is called on the building
// thread, after that of each child, in an order that depends on the scene alone.
using BranchPacker = std::function<std::function<void()>(const BuiltBranch& built)>;

// Sorts the scene's tiles into a tree, numbering them afresh, and merges splats for each branch above them.
// The last to be written is the root, and an empty scene has none. Each tile is read once, and memory holds
// a few dozen at a time. `stage` is reported as progress.
void build_levels(const SceneSource& scene, const char* stage, const Monitor& monitor,
                  const BranchPacker& pack);

}  // namespace msp
