#pragma once

#include <chrono>

#include "backend/page_cache.h"
#include "render/tile_loader.h"

namespace msp {

struct StreamOptions {
  double detail_pixels = 0;
  std::uint64_t max_splats = UINT64_MAX;
  // Of the tiles that are kept. Unset, a frame that waits takes what it needs, and another what the device
  // has.
  std::optional<std::uint64_t> max_bytes;
  bool waits = true;  // For every tile that the frame should draw.

  Detail detail() const {
    return {detail_pixels, max_splats, max_bytes.value_or(UINT64_MAX) / page_bytes(Purpose::rendering)};
  }
};

// What a frame drew.
struct StreamReport {
  std::uint64_t tiles = 0, splats = 0;
  double error_pixels = 0;         // The largest.
  std::uint64_t pending = 0;       // Reads that are known to lie between it and the frame that waits.
  std::uint64_t failed = 0;        // Those of them that have failed so far.
  std::uint64_t cached_bytes = 0;  // Of all the tiles that are kept.
  bool has_holes = false;          // Whether part of the view has no tile of any level yet.
  bool is_limited = false;         // By a budget.
};

// Keeps a page cache filled with the tiles that views need, and tells it which to draw. A branch is drawn
// until all its children have arrived, and stays in the cache while they are, so that neither turning nor
// backing away leaves a hole.
class TileStream {
 public:
  // The cache starts empty. All must outlive the stream.
  TileStream(const SceneSource& scene, PageCache& cache, const Capacity& capacity);

  // No pass may be in flight. Only a frame that waits reports progress, or fails for a tile that cannot be
  // read; another warns, and tries again later.
  StreamReport prepare(const Viewpoint& viewpoint, const StreamOptions& options, const Monitor& monitor);

 private:
  using Clock = std::chrono::steady_clock;
  using Arrivals = std::vector<TileLoader::Arrival>;
  using Requests = std::vector<TileLoader::Request>;

  // What is known of each node of the tree. Times are numbers of choices.
  struct State {
    RegionId region = 0;
    bool is_cached = false;
    std::uint64_t needed_in = 0, refined_in = 0;
    bool is_open = false;  // Whether its children were drawn for it when it was last in view.
    int failures = 0;      // Since its splats last arrived.
    Clock::time_point retry_at;
  };

  Choice choose(const Viewpoint& viewpoint, const StreamOptions& options);
  Requests missing(const Choice& choice) const;
  void await(Requests requests, const Monitor& monitor);
  void note_failures(const Arrivals& arrivals, const Monitor& monitor);
  void admit_lists(const Arrivals& arrivals);
  void admit_tiles(Arrivals& arrivals);
  bool make_room(std::uint64_t pages);
  bool cover(NodeId node, const Viewpoint& viewpoint, bool has_waited, std::vector<NodeId>& drawn);

  PageCache& cache_;
  std::uint64_t device_pages_, memory_pages_;
  DetailTree tree_;
  std::vector<State> states_ = std::vector<State>(1);
  std::vector<NodeId> cached_;
  std::uint64_t cached_pages_ = 0, choices_ = 0;
  std::uint64_t page_limit_ = 0, hard_page_limit_ = 0;  // Of the latest choice.
  TileLoader loader_;
};

}  // namespace msp
