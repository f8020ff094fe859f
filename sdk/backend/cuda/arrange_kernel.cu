// Picks the splats that split, and orders a region's splats into pages by the cuts of page_order(). A block
// takes a region, and all its threads make each cut together.
#include <cub/block/block_scan.cuh>

#include "backend/cuda/regrowth_kernels.h"

namespace msp::cuda {
namespace {

constexpr int kThreads = 1024, kMostSplats = 2 * kSplatsPerTile, kSplatsPerThread = kMostSplats / kThreads;
constexpr int kDigitBits = 11, kDigitsPerThread = (1 << kDigitBits) / kThreads;
constexpr int kPage = kPageSize;
using Scan = cub::BlockScan<int, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;

struct BlockMemory {
  Origin order[kMostSplats];
  int digit_counts[1 << kDigitBits];
  Scan::TempStorage scan_storage;
  int found_digit, lower, equal, higher;
  float spreads[3];
};

// A stretch of the order.
struct Cell {
  int first, size;
};

// Unsigned, and in the same order.
__device__ std::uint32_t ordered_bits(float value) {
  const std::uint32_t bits = __float_as_uint(value);
  return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}

// Of a warp's values, the one that this many lie below.
__device__ float value_of_rank(float value, int rank) {
  const std::uint32_t bits = ordered_bits(value);
  int own_rank = 0;
  for (int lane = 0; lane < 32; ++lane) {
    const std::uint32_t other = __shfl_sync(~0U, bits, lane);
    own_rank += int(other < bits || (other == bits && lane < int(threadIdx.x % 32)));
  }
  return __shfl_sync(~0U, value, __ffs(int(__ballot_sync(~0U, own_rank == rank))) - 1);
}

// Every method ends with a barrier.
class Arranger {
 public:
  __device__ Arranger(BlockMemory& memory, Spot* spots) : memory_(memory), spots_(spots) {}

  // Lists those that are kept, and returns how many.
  __device__ int list_survivors(const RegrowthPlan::Source* sources, int pages, const Pruning& pruning) {
    if (threadIdx.x == 0) memory_.lower = 0;
    __syncthreads();
    for (int index = int(threadIdx.x); index < pages * kPage; index += kThreads) {
      const RegrowthPlan::Source source = sources[index / kPage];
      const std::uint32_t lane = index % kPage;
      if (lane >= source.count) continue;
      const Placement splat = placement_of(*source.block, source.origin - sources[0].origin, lane);
      const float tension = surviving_tension(state_of(source.block), lane, pruning);
      spots_[index] = {cast<float>(splat.position), splat.max_log_scale, tension};
      if (tension != kPruned) memory_.order[atomicAdd(&memory_.lower, 1)] = {std::uint16_t(index), 0};
    }
    return total();
  }

  __device__ void halve_tensest(int survivors, int splits) {
    move_lowest_first({0, survivors}, splits, [](const Spot& spot) { return -spot.tension; });
    for (int index = int(threadIdx.x); index < splits; index += kThreads) {
      const std::uint16_t source = memory_.order[index].source;
      memory_.order[index] = {source, -1};
      memory_.order[survivors + index] = {source, 1};
    }
    __syncthreads();
  }

  // Across the axis along which the bulk of a sample spreads most.
  __device__ void cut(Cell cell, int count) {
    if (const int axis = int(threadIdx.x) / 32; axis < 3) {
      const float value = (&sample_of(cell).position.x)[axis];
      const float spread = value_of_rank(value, 27) - value_of_rank(value, 4);
      if (threadIdx.x % 32 == 0) memory_.spreads[axis] = spread;
    }
    __syncthreads();
    const float* spreads = memory_.spreads;
    const int wider = int(spreads[1] > spreads[0]), widest = spreads[2] > spreads[wider] ? 2 : wider;
    move_lowest_first(cell, count, [widest](const Spot& spot) { return (&spot.position.x)[widest]; });
  }

  // Returns how many come before the unusually large: whole pages of them, or all.
  __device__ int put_large_last(Cell cell) {
    const float large = value_of_rank(sample_of(cell).max_log_scale, 16) + kLargeLogRatio;
    if (threadIdx.x == 0) memory_.lower = 0;
    __syncthreads();
    for (int index = int(threadIdx.x); index < cell.size; index += kThreads) {
      if (spots_[memory_.order[cell.first + index].source].max_log_scale <= large)
        atomicAdd(&memory_.lower, 1);
    }
    const int count = total(), ordinary = count == cell.size ? count : count / kPage * kPage;
    move_lowest_first(cell, ordinary, [](const Spot& spot) { return spot.max_log_scale; });
    return ordinary;
  }

  __device__ void split_into_pages(Cell region) {
    // One for each level of the tree, and one for the large.
    Cell pending[8];
    const int ordinary = put_large_last(region);
    pending[0] = {region.first + ordinary, region.size - ordinary};
    pending[1] = {region.first, ordinary};
    for (int count = 2; count > 0;) {
      const Cell cell = pending[--count];
      if (cell.size <= kPage) continue;
      const int half = int(pages_for(cell.size)) / 2 * kPage;
      cut(cell, half);
      pending[count++] = {cell.first + half, cell.size - half};
      pending[count++] = {cell.first, half};
    }
  }

 private:
  using Keys = std::array<std::uint32_t, kSplatsPerThread>;

  // Evenly spaced over a warp's lanes.
  __device__ const Spot& sample_of(Cell cell) const {
    return spots_[memory_.order[cell.first + int(threadIdx.x % 32) * cell.size / 32].source];
  }

  __device__ int total() const {
    __syncthreads();
    const int count = memory_.lower;
    __syncthreads();
    return count;
  }

  // Calls visit(i, index) for this thread's share of a cell.
  template <class Visit>
  static __device__ void for_own(int size, const Visit& visit) {
#pragma unroll
    for (int i = 0; i < kSplatsPerThread; ++i) {
      if (i * kThreads >= size) break;
      if (const int index = i * kThreads + int(threadIdx.x); index < size) visit(i, index);
    }
  }

  // Finds the key of this rank a digit at a time, and leaves in `equal` how many are lower.
  __device__ std::uint32_t key_of_rank(const Keys& keys, int size, int rank) {
    std::uint32_t key = 0;
    int lower = 0;
    for (int shift = 2 * kDigitBits; shift >= 0; shift -= kDigitBits) {
      auto& own_counts =
          reinterpret_cast<int (&)[kDigitsPerThread]>(memory_.digit_counts[kDigitsPerThread * threadIdx.x]);
      for (int& count : own_counts) count = 0;
      __syncthreads();
      for_own(size, [&](int i, int) {
        const std::uint32_t digit = (keys[i] ^ key) >> shift;
        if (digit >> kDigitBits == 0) atomicAdd(&memory_.digit_counts[digit], 1);
      });
      __syncthreads();
      int starts[kDigitsPerThread];
      Scan(memory_.scan_storage).ExclusiveSum(own_counts, starts);
      for (int i = 0; i < kDigitsPerThread; ++i) {
        if (rank < lower + starts[i] || rank >= lower + starts[i] + own_counts[i]) continue;
        memory_.found_digit = kDigitsPerThread * int(threadIdx.x) + i;
        memory_.equal = lower + starts[i];
      }
      __syncthreads();
      key |= std::uint32_t(memory_.found_digit) << shift;
      lower = memory_.equal;
    }
    return key;
  }

  template <class KeyOf>
  __device__ void move_lowest_first(Cell cell, int count, const KeyOf& key_of) {
    if (count == 0 || count == cell.size) return;
    Origin* order = memory_.order + cell.first;
    std::array<Origin, kSplatsPerThread> own;
    Keys keys;
    for_own(cell.size, [&](int i, int index) {
      own[i] = order[index];
      keys[i] = ordered_bits(key_of(spots_[own[i].source]));
    });
    const std::uint32_t pivot = key_of_rank(keys, cell.size, count);
    if (threadIdx.x == 0) memory_.lower = memory_.higher = 0;
    __syncthreads();
    for_own(cell.size, [&](int i, int) {
      if (keys[i] < pivot) {
        order[atomicAdd(&memory_.lower, 1)] = own[i];
      } else if (keys[i] == pivot) {
        order[atomicAdd(&memory_.equal, 1)] = own[i];
      } else {
        order[cell.size - 1 - atomicAdd(&memory_.higher, 1)] = own[i];
      }
    });
    __syncthreads();
  }

  BlockMemory& memory_;
  Spot* spots_;
};

__global__ void __launch_bounds__(kThreads) arrange_regions(RegrowthMemory* all, const Pruning pruning) {
  __shared__ BlockMemory memory;
  const RegrowthPlan::Region region = all->plan.regions[blockIdx.x];
  if (region.targets == 0) return;
  Arranger arranger(memory, &all->spots[region.first_source * kPageSize]);
  const int survivors =
      arranger.list_survivors(&all->plan.sources[region.first_source], int(region.sources), pruning);
  arranger.halve_tensest(survivors, int(region.splits));
  const int splats = survivors + int(region.splits),
            second = int(second_region_start(region.targets)) * kPage;
  if (second > 0) arranger.cut({0, splats}, second);
#pragma unroll 1
  for (int part = 0; part < 2; ++part) {
    const Cell cell = part == 0 ? Cell{0, second} : Cell{second, splats - second};
    if (cell.size > 0) arranger.split_into_pages(cell);
  }
  for (int index = int(threadIdx.x); index < int(region.targets) * kPage; index += kThreads) {
    all->origins[region.first_target * kPageSize + index] =
        index < splats ? memory.order[index] : Origin{kUnusedLane, 0};
  }
}

}  // namespace

void launch_arrange(RegrowthMemory* memory, std::size_t regions, const Pruning& pruning,
                    cudaStream_t stream) {
  arrange_regions<<<regions, kThreads, 0, stream>>>(memory, pruning);
}

}  // namespace msp::cuda
