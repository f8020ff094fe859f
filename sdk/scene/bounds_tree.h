#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "math/camera.h"
#include "scene/page.h"

namespace msp {

// Answers "which pages can this camera see?" in time that follows the answer. It groups runs of pages, so it
// is tight when neighbours in the list are neighbours in space, as page_order() leaves them.
class BoundsTree {
 public:
  BoundsTree() = default;
  explicit BoundsTree(std::span<const PageRecord> pages);

  // Calls visit(index), in rising order, for every page that may draw a pixel, and for few others.
  template <class Visit>
  void for_each_visible(const Camera& camera, double near_plane, const Visit& visit) const {
    for (std::size_t index = 0; index < nodes_.size();) {
      const Node& node = nodes_[index];
      if (!may_see(camera, near_plane, node)) {
        index += 2 * std::size_t{node.page_count} - 1;
        continue;
      }
      if (node.page_count == 1) visit(node.first_page);
      ++index;
    }
  }

 private:
  struct Node {
    Box centres;
    double reach = 0;  // How far from its centre a splat can still be drawn.
    std::uint32_t first_page = 0, page_count = 0;
  };

  static bool may_see(const Camera& camera, double near_plane, const Node& node);
  Node add(std::span<const PageRecord> pages, std::uint32_t first_page);

  std::vector<Node> nodes_;  // A binary tree in depth-first order.
};

}  // namespace msp
