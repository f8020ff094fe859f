// The kernels of maintenance, and the memory that they share. They reach a page wherever it lies, and read
// and write whole rows, so that one on the host crosses the link at full speed.
#pragma once

#include <cuda_runtime_api.h>

#include "backend/capacity.h"
#include "backend/regrowth.h"
#include "scene/paging.h"

namespace msp::cuda {

inline constexpr std::size_t kMostSourcePages = kMaxPagesPerBatch, kMostTargetPages = 2 * kMaxPagesPerBatch;

// A batch of regions, as the host lists it.
struct RegrowthPlan {
  // Ranges of the lists below.
  struct Region {
    std::uint32_t first_source, sources, first_target, targets, splits;
  };
  struct Source {
    Block block;
    Vec3d origin;
    std::uint32_t count;
  };
  struct Target {
    Block block;
    std::uint32_t region;
  };

  std::array<Region, kMostSourcePages> regions;
  std::array<Source, kMostSourcePages> sources;
  std::array<Target, kMostTargetPages> targets;
};

// What a splat is ordered by. Its position is from the origin of its region's first page.
struct Spot {
  Vec3f position;
  float max_log_scale, tension;
};

// Where a splat of a new page comes from.
struct Origin {
  std::uint16_t source : 14;  // Its lane, counting through the region's old pages, or kUnusedLane.
  std::int16_t side : 2;      // As in settle().
};
inline constexpr std::uint16_t kUnusedLane = kSplatsPerTile;

// On the device.
struct RegrowthMemory {
  RegrowthPlan plan;
  std::array<Spot, kMostSourcePages * kPageSize> spots;
  std::array<Origin, kMostTargetPages * kPageSize> origins;
};

// Writes surviving_tension() for every lane of every source.
void launch_survey(const RegrowthMemory* memory, std::size_t sources, const Pruning& pruning, float* tensions,
                   cudaStream_t stream);
// Fills the origins.
void launch_arrange(RegrowthMemory* memory, std::size_t regions, const Pruning& pruning, cudaStream_t stream);
// Fills the targets, and their records.
void launch_refill(const RegrowthMemory* memory, std::size_t regions, std::size_t targets,
                   const Halving& halving, PageRecord* records, cudaStream_t stream);

}  // namespace msp::cuda
