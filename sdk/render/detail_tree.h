// Chooses which of a scene's tiles, merged or not, a view should draw.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "scene/extent.h"
#include "scene/source.h"

namespace msp {

inline constexpr double kDefaultDetailPixels = 1;

// What a choice aims for, and what it may spend. Where a scene has nothing coarser, it spends more.
struct Detail {
  double pixels = 0;                      // The error on screen to get down to. 0 for the finest level.
  std::uint64_t max_splats = UINT64_MAX;  // In the tiles that are drawn.
  std::uint64_t max_pages = UINT64_MAX;   // In all that are needed.
};

inline bool may_see(const Viewpoint& viewpoint, const Branch& branch) {
  return viewpoint.sight.may_see({branch.own.centres, branch.own.reach});
}
inline double error_in_pixels(const Viewpoint& viewpoint, const Branch& branch) {
  return branch.error / viewpoint.pixel_size(branch.own.centres);
}

using NodeId = std::uint32_t;

struct Choice {
  enum class Role : std::uint8_t {
    drawn,
    refined,  // Its children are drawn in its place.
    unseen,   // A sibling of one of those, which a turn of the camera would need at once.
  };
  struct Need {
    NodeId node = 0;
    Role role = Role::drawn;
  };

  // The most urgent first: in the order of the errors that they mend.
  std::vector<Need> needs;
  // Those that it would refine if their children were listed.
  std::vector<NodeId> unlisted;
  std::uint64_t pages = 0;  // Of all the needs.
  bool is_limited = false;  // By a budget.
};

// As much of a scene's tree as has been listed. Node 0 stands above its top, and has no splats.
class DetailTree {
 public:
  struct Node {
    Branch branch;
    std::uint32_t pages = 0;  // Of its own splats: the fewest that hold them, until it has been read.
    NodeId first_child = 0, end_child = 0;

    bool is_listed() const { return first_child != 0; }
  };

  DetailTree() : nodes_(1) {}

  std::size_t size() const { return nodes_.size(); }
  const Node& operator[](NodeId node) const { return nodes_[node]; }
  // As SceneSource::branches() takes it.
  std::optional<BranchId> id(NodeId node) const;

  void list(NodeId parent, std::span<const Branch> children);
  void set_pages(NodeId node, std::size_t pages) { nodes_[node].pages = std::uint32_t(pages); }

  // Refines the branch with the largest error, again and again. Its time follows the size of the answer.
  Choice choose(const Viewpoint& viewpoint, const Detail& detail) const;

 private:
  std::vector<Node> nodes_;
};

// The branches that are drawn once all of the tree that matters has been read, in the order of their tiles.
std::vector<BranchId> choose_branches(const SceneSource& scene, const Viewpoint& viewpoint,
                                      const Detail& detail);

}  // namespace msp
