#include "render/tile_stream.h"

#include <algorithm>

#include "core/error.h"
#include "core/stage.h"

namespace msp {
namespace {

using Part = TileLoader::Part;

constexpr std::uint64_t kPageBytes = page_bytes(Purpose::rendering);
// The delay doubles with each failure, this many times.
constexpr std::chrono::milliseconds kFirstRetry{250};
constexpr int kMostDoublings = 7;

std::string message_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

TileStream::TileStream(const SceneSource& scene, PageCache& cache, const Capacity& capacity)
    : cache_(cache),
      device_pages_(capacity.device_pages),
      // Reading a tile again is no slower than spilling it. The host's other half is for pages on their way.
      memory_pages_(capacity.device_pages + capacity.host_pages / 2),
      loader_(scene) {}

StreamReport TileStream::prepare(const Viewpoint& viewpoint, const StreamOptions& options,
                                 const Monitor& monitor) {
  const Stage stage("streaming");
  StreamReport report;
  Choice choice;
  if (options.waits) {
    for (Requests requests; !(requests = missing(choice = choose(viewpoint, options))).empty();)
      await(requests, monitor);
  } else {
    Arrivals arrivals = loader_.take(false);
    note_failures(arrivals, monitor);
    admit_lists(arrivals);
    choice = choose(viewpoint, options);
    admit_tiles(arrivals);
    Requests requests = missing(choice);
    report.pending = requests.size();
    report.failed =
        std::ranges::count_if(requests, [&](const auto& one) { return states_[one.node].failures > 0; });
    std::erase_if(requests,
                  [&, now = Clock::now()](const auto& one) { return states_[one.node].retry_at > now; });
    loader_.request(requests);
  }

  std::vector<NodeId> drawn;
  report.has_holes = !cover(0, viewpoint, options.waits, drawn);
  std::vector<RegionId> regions;
  for (const NodeId node : drawn) {
    regions.push_back(states_[node].region);
    report.splats += tree_[node].branch.own.splats;
    report.error_pixels = std::max(report.error_pixels, error_in_pixels(viewpoint, tree_[node].branch));
  }
  cache_.show(std::move(regions));
  report.tiles = drawn.size();
  report.cached_bytes = cached_pages_ * kPageBytes;
  report.is_limited = choice.is_limited;
  return report;
}

// Leaves in the choice only the needs that this frame should read.
Choice TileStream::choose(const Viewpoint& viewpoint, const StreamOptions& options) {
  Detail detail = options.detail();
  hard_page_limit_ = detail.max_pages;
  if (!options.waits) detail.max_pages = std::min(detail.max_pages, device_pages_);
  Choice choice = tree_.choose(viewpoint, detail);
  if (options.max_bytes && choice.pages > hard_page_limit_) {
    fail(Status::memory,
         "a budget of {} bytes is too small for this view, whose coarsest tiles take at least {}",
         *options.max_bytes, choice.pages * kPageBytes);
  }
  ++choices_;
  for (const auto& [node, role] : choice.needs) {
    if (role == Choice::Role::refined) states_[node].refined_in = choices_;
  }
  if (options.waits)
    std::erase_if(choice.needs, [](const auto& need) { return need.role != Choice::Role::drawn; });
  for (const auto& need : choice.needs) states_[need.node].needed_in = choices_;
  page_limit_ = std::min(detail.max_pages, memory_pages_);
  make_room(0);
  return choice;
}

// Lists are small, and all finer tiles wait for them.
TileStream::Requests TileStream::missing(const Choice& choice) const {
  Requests requests;
  for (const NodeId node : choice.unlisted) requests.push_back({node, Part::children, tree_.id(node)});
  for (const auto& [node, role] : choice.needs) {
    if (!states_[node].is_cached && tree_[node].pages > 0)
      requests.push_back({node, Part::splats, tree_.id(node)});
  }
  return requests;
}

// For the lists alone if there are any, since they change which tiles are needed.
void TileStream::await(Requests requests, const Monitor& monitor) {
  const Part part = requests.front().part;
  std::erase_if(requests, [&](const auto& request) { return request.part != part; });
  std::set<NodeId> awaited;
  for (const auto& request : requests) awaited.insert(request.node);
  loader_.request(requests);
  try {
    while (!awaited.empty()) {
      Arrivals arrivals = in_stage("waiting for tiles", [&] { return loader_.take(true); });
      admit_lists(arrivals);
      admit_tiles(arrivals);
      for (const auto& arrival : arrivals) {
        if (arrival.request.part == part && awaited.erase(arrival.request.node) > 0 && arrival.failure)
          std::rethrow_exception(arrival.failure);
      }
      if (part == Part::splats)
        monitor.progress("loading splats", requests.size() - awaited.size(), requests.size());
    }
  } catch (...) {
    loader_.request({});
    throw;
  }
}

void TileStream::note_failures(const Arrivals& arrivals, const Monitor& monitor) {
  for (const auto& arrival : arrivals) {
    if (!arrival.failure) continue;
    State& state = states_[arrival.request.node];
    state.retry_at = Clock::now() + kFirstRetry * (1 << std::min(state.failures, kMostDoublings));
    if (state.failures++ == 0) monitor.warn(message_of(arrival.failure));
  }
}

void TileStream::admit_lists(const Arrivals& arrivals) {
  for (const auto& arrival : arrivals) {
    if (arrival.failure || arrival.request.part != Part::children) continue;
    states_.resize(tree_.size() + arrival.children.size());
    tree_.list(arrival.request.node, arrival.children);
  }
}

// A tile that has more pages than expected may not fit, and the next choice allows for it.
void TileStream::admit_tiles(Arrivals& arrivals) {
  std::vector<NodeId> nodes;
  std::vector<std::vector<Page>> tiles;
  std::uint64_t pages = 0;
  for (auto& arrival : arrivals) {
    const NodeId node = arrival.request.node;
    if (arrival.pages.empty() || arrival.failure) continue;
    tree_.set_pages(node, arrival.pages.size());
    if (states_[node].needed_in != choices_ || !make_room(pages + arrival.pages.size())) continue;
    pages += arrival.pages.size();
    nodes.push_back(node);
    tiles.push_back(std::move(arrival.pages));
  }
  const std::vector<RegionId> regions =
      cache_.add({tiles.size(), [&](std::uint64_t index) { return std::move(tiles[index]); }});
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    State& state = states_[nodes[index]];
    state.region = regions[index];
    state.is_cached = true;
    state.failures = 0;
    cached_.push_back(nodes[index]);
  }
  cached_pages_ += pages;
}

// Drops the tiles that have gone unneeded longest, children before their parents. Tiles that are needed may
// pass the limit, but not one that the host has set.
bool TileStream::make_room(std::uint64_t pages) {
  while (cached_pages_ + pages > page_limit_ && !cached_.empty()) {
    const auto oldest = std::ranges::min_element(
        cached_, {}, [&](NodeId node) { return std::pair(states_[node].needed_in, ~node); });
    State& state = states_[*oldest];
    if (state.needed_in == choices_) break;
    cache_.remove(state.region);
    state.is_cached = state.is_open = false;
    cached_pages_ -= tree_[*oldest].pages;
    *oldest = cached_.back();
    cached_.pop_back();
  }
  return cached_pages_ + pages <= hard_page_limit_;
}

// Adds the tiles that draw a node, as finely as was chosen or else as they can. False if they leave a hole.
bool TileStream::cover(NodeId node, const Viewpoint& viewpoint, bool has_waited, std::vector<NodeId>& drawn) {
  const DetailTree::Node& own = tree_[node];
  if (node != 0 && !may_see(viewpoint, own.branch)) return true;
  State& state = states_[node];
  const auto children = std::span(states_).subspan(own.first_child, own.end_child - own.first_child);
  const auto is_settled = [](const State& child) { return child.is_cached || child.failures > 0; };
  const bool opens = state.refined_in == choices_ ? has_waited || state.is_open || !state.is_cached ||
                                                        std::ranges::all_of(children, is_settled)
                                                  : state.is_open && !state.is_cached;
  const std::size_t first = drawn.size();
  bool is_whole = opens;
  for (NodeId child = own.first_child; opens && child < own.end_child; ++child) {
    is_whole = cover(child, viewpoint, has_waited, drawn) && is_whole;
  }
  state.is_open = is_whole || (opens && !state.is_cached);
  if (is_whole || !state.is_cached) return is_whole;
  drawn.resize(first);
  drawn.push_back(node);
  return true;
}

}  // namespace msp
