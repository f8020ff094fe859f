#include <deque>

#include "scene/extent.h"
#include "scene/in_order.h"
#include "scene/levels.h"
#include "scene/levels/coarsen.h"
#include "scene/levels/grain.h"
#include "scene/levels/tree.h"
#include "scene/validity.h"

namespace msp::levels {
namespace {

// A branch is merged this many jobs after its last child, by when that has finished. It is the same on every
// machine, so that files are too, and it bounds how many threads work.
constexpr std::size_t kLag = 24;
constexpr std::size_t kIdle = SIZE_MAX;

// A job builds a branch, and those of its children that are tiles.
std::vector<std::size_t> plan_jobs(const std::vector<Node>& nodes) {
  std::vector<std::size_t> parents(nodes.size(), kIdle), waits(nodes.size()), jobs;
  std::deque<std::size_t> lowest;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const std::size_t child : nodes[node].children) {
      parents[child] = node;
      waits[node] += std::size_t(nodes[child].id.level > 0);
    }
    if (nodes[node].id.level == 1 || nodes.size() == 1) lowest.push_back(node);
  }
  std::deque<std::pair<std::size_t, std::size_t>> due;  // The first job that it may be, and a node.
  while (!lowest.empty() || !due.empty()) {
    std::size_t node = kIdle;
    if (!due.empty() && due.front().first <= jobs.size()) {
      node = due.front().second;
      due.pop_front();
    } else if (!lowest.empty()) {
      node = lowest.front();
      lowest.pop_front();
    }
    if (node != kIdle && parents[node] != kIdle && --waits[parents[node]] == 0)
      due.emplace_back(jobs.size() + kLag, parents[node]);
    jobs.push_back(node);
  }
  return jobs;
}

class Builder {
 public:
  using Writes = std::vector<std::function<void()>>;

  Builder(const SceneSource& scene, const std::vector<Node>& nodes, const BranchPacker& pack)
      : scene_(scene), nodes_(nodes), pack_(pack), grains_(scene.training()), waiting_(nodes.size()) {}

  Writes run(std::size_t job) {
    Writes writes;
    if (job != kIdle) waiting_[job] = build(nodes_[job], writes);
    return writes;
  }

 private:
  BuiltBranch build(const Node& node, Writes& writes) {
    BuiltBranch built{{node.id, node.tiles, {.reach = 0}}};
    if (node.children.empty()) {
      read(node, built);
    } else {
      merge(node, built, writes);
    }
    TileSummary& own = built.branch.own;
    for (const Page& page : built.pages) {
      own.splats += page.record.count;
      own.centres.include(page.record.centres());
      own.reach = std::max(own.reach, extent_of(page.record).reach);
    }
    writes.push_back(pack_(built));
    return built;
  }

  void read(const Node& node, BuiltBranch& built) const {
    built.pages = scene_.read_tile(node.source_tile, WithOptimiser::no);
    with_context(fmt::format("cannot save tile {}", node.source_tile), [&] {
      check_page_count(built.pages.size());
      for (Page& page : built.pages) {
        check_splats(page, scene_.summary().appearance.sh_degree);
        page.record.bound = page.tight_bound();
      }
    });
    grains_.mark(built.pages);
  }

  void merge(const Node& node, BuiltBranch& built, Writes& writes) {
    Branch& branch = built.branch;
    std::vector<Page> pages;
    for (const std::size_t index : node.children) {
      BuiltBranch child =
          nodes_[index].id.level > 0 ? std::move(waiting_[index]) : build(nodes_[index], writes);
      built.children.push_back(child.branch.id);
      branch.own.centres.include(child.branch.own.centres);
      branch.own.reach = std::max(branch.own.reach, child.branch.own.reach);
      branch.error = std::max(branch.error, child.branch.error);
      // What the classic filter added to a splat in training becomes part of it, once.
      if (child.branch.id.level == 0 && !scene_.summary().appearance.antialiased) widen_by_grain(child.pages);
      std::ranges::move(child.pages, std::back_inserter(pages));
    }
    Coarsened coarse = in_stage("merging splats", [&] { return coarsen(pages); });
    built.pages = std::move(coarse.pages);
    branch.error = std::hypot(branch.error, coarse.error);
  }

  const SceneSource& scene_;
  const std::vector<Node>& nodes_;
  const BranchPacker& pack_;
  GrainFinder grains_;
  std::vector<BuiltBranch> waiting_;  // For its parent's job.
};

}  // namespace
}  // namespace msp::levels

namespace msp {

void build_levels(const SceneSource& scene, const char* stage, const Monitor& monitor,
                  const BranchPacker& pack) {
  using namespace levels;
  const std::vector<Node> nodes = plan_tree(scene);
  const std::vector<std::size_t> jobs = plan_jobs(nodes);
  Builder builder(scene, nodes, pack);
  const std::size_t threads = tbb::this_task_arena::max_concurrency();
  process_in_order(
      jobs.size(), stage, monitor, [&](std::uint64_t index) { return builder.run(jobs[index]); },
      [](const Builder::Writes& writes) {
        for (const auto& write : writes) write();
      },
      std::min(kLag, threads + threads / 2));
}

}  // namespace msp
