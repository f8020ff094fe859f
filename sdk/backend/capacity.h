// Shares a job's budgets out among pages, photos and the buffers of a pass.
#pragma once

#include <cstdint>

#include "backend/device.h"
#include "backend/view.h"

namespace msp {

// How many passes may be submitted and not yet retired.
inline constexpr std::size_t kMaxPassesInFlight = 16;
// The most pages that move, or are rewritten, together.
inline constexpr std::size_t kMaxPagesPerBatch = 2048;

// The largest view that one pass can take. Hits are (splat, tile) pairs, counting each splat's bounding
// rectangle of tiles.
struct PassLimits {
  std::size_t tiles = 0, pages = 0, hits = 0;
};

// What a back end allocates for its passes, in bytes.
struct PassCosts {
  std::uint64_t fixed = 0, per_tile = 0, per_page = 0, per_hit = 0;

  std::uint64_t of(const PassLimits& limits) const {
    return fixed + per_tile * limits.tiles + per_page * limits.pages + per_hit * limits.hits;
  }
};

// Limits. Beyond `expected`, memory is taken as it comes to be needed.
struct Capacity {
  Purpose purpose = Purpose::rendering;
  PassLimits pass;
  // What a run that trains will come to need. A GPU takes it at the start, since it idles while a buffer
  // grows.
  PassLimits expected;
  std::size_t passes_in_flight = 1;
  std::size_t device_pages = 0, host_pages = 0;
  bool is_resident = false;       // Whether the device has room for all that the model will grow to.
  std::uint64_t photo_bytes = 0;  // Of decoded photos that are kept.
  std::size_t photos_ahead = 1;   // How many more may be decoding, or waiting for their step.
  std::size_t device_photos = 0;  // How many a GPU keeps, each in the room of the expected pass.
  std::size_t slots = 0;          // Of the wire, in a run of batches.
};

struct Workload {
  Purpose purpose = Purpose::rendering;
  std::uint64_t splats = 0;  // At the most.
  std::size_t tiles = 0;     // Of the largest view that is expected. A larger one is split.
  // Of the largest photo as it is stored and as it is trained on, and of all that would be worth keeping.
  std::uint64_t stored_photo_bytes = 0, photo_bytes = 0, all_photo_bytes = 0;
  std::uint64_t other_host_bytes = 0;
  std::size_t photos = 0;
  std::uint64_t rays = 0;    // Of the largest sweep of a lidar.
  double share_in_view = 1;  // The mean share of the splats that a view holds, if it is known.
  // Whether views look along a street. They then hold more splats than their pixels suggest, one behind
  // another, and splitting them parts few.
  bool has_deep_views = false;
  // In a run of batches: the most of the model that this rank may own, and what it usually blends in each.
  double owned_share = 1;
  std::size_t passes_in_batch = 0;
  WireLayout wire;
};

// The device, with each unset budget at most of what is free now.
Device with_default_budgets(Device device);

bool fits_budgets(const Device& device, const Workload& work);
// Fails with Status::memory if a budget is too small, naming the least that would do.
Capacity plan_capacity(const Device& device, const Workload& work);

}  // namespace msp
