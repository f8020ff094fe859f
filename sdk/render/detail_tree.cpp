#include "render/detail_tree.h"

#include <queue>

#include "core/stage.h"
#include "scene/paging.h"

namespace msp {

std::optional<BranchId> DetailTree::id(NodeId node) const {
  return node == 0 ? std::nullopt : std::optional(nodes_[node].branch.id);
}

void DetailTree::list(NodeId parent, std::span<const Branch> children) {
  const auto first = NodeId(nodes_.size());
  for (const Branch& child : children) nodes_.push_back({child, std::uint32_t(pages_for(child.own.splats))});
  nodes_[parent].first_child = first;
  nodes_[parent].end_child = NodeId(nodes_.size());
}

Choice DetailTree::choose(const Viewpoint& viewpoint, const Detail& detail) const {
  const Stage stage("choosing detail");
  Choice choice{.needs = {{0}}};
  std::uint64_t splats = 0;
  std::priority_queue<std::pair<double, std::size_t>> coarse;  // An error, and the index of a need.
  coarse.emplace(HUGE_VAL, 0);
  while (!coarse.empty()) {
    const std::size_t index = coarse.top().second, first_new = choice.needs.size();
    coarse.pop();
    const Node& node = nodes_[choice.needs[index].node];
    if (!node.is_listed()) {
      choice.unlisted.push_back(choice.needs[index].node);
      continue;
    }
    const std::uint64_t own = node.branch.own.splats;
    std::uint64_t seen_splats = 0, pages = 0;
    for (NodeId child = node.first_child; child < node.end_child; ++child) {
      const bool is_seen = may_see(viewpoint, nodes_[child].branch);
      if (!is_seen && own == 0) continue;
      choice.needs.push_back({child, is_seen ? Choice::Role::drawn : Choice::Role::unseen});
      seen_splats += is_seen ? nodes_[child].branch.own.splats : 0;
      pages += nodes_[child].pages;
    }
    // Never fewer, so that the budget also holds while parents stand in for their children.
    const std::uint64_t more = seen_splats - std::min(seen_splats, own);
    if (own > 0 && (splats + more > detail.max_splats || choice.pages + pages > detail.max_pages)) {
      choice.needs.resize(first_new);
      choice.is_limited = true;
      break;
    }
    splats += more;
    choice.pages += pages;
    choice.needs[index].role = Choice::Role::refined;
    for (std::size_t next = first_new; next < choice.needs.size(); ++next) {
      const Branch& branch = nodes_[choice.needs[next].node].branch;
      if (choice.needs[next].role == Choice::Role::unseen || branch.id.level == 0) continue;
      const double error = branch.own.splats == 0 ? HUGE_VAL : error_in_pixels(viewpoint, branch);
      if (error > detail.pixels || detail.pixels == 0) coarse.emplace(error, next);
    }
  }
  return choice;
}

std::vector<BranchId> choose_branches(const SceneSource& scene, const Viewpoint& viewpoint,
                                      const Detail& detail) {
  DetailTree tree;
  Choice choice;
  do {
    for (const NodeId node : choice.unlisted) tree.list(node, scene.branches(tree.id(node)));
    choice = tree.choose(viewpoint, detail);
  } while (!choice.unlisted.empty());
  std::vector<BranchId> drawn;
  for (const auto& [node, role] : choice.needs) {
    if (role == Choice::Role::drawn) drawn.push_back(tree[node].branch.id);
  }
  std::ranges::sort(drawn);
  return drawn;
}

}  // namespace msp
