// Sorts each tile's list in its own block. Unlike one sort of all hits, this needs no size on the host.
//
// A histogram of a list's depths tells roughly where each key belongs, so keys are dealt into buckets of one
// or two, and are compared only within those. Where very many depths are all but equal, the list is
// merge-sorted.
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "backend/cuda/launch.cuh"
#include "backend/cuda/search.cuh"

namespace msp::cuda {
namespace {

// Counts for each thread are odd numbers, which keeps threads out of each other's shared-memory banks.
constexpr std::uint32_t kThreads = 256, kMostBucketsPerThread = 15, kMergedPerThread = 5;
constexpr std::uint32_t kFullestBucket = 96;

using Reduce = cub::BlockReduce<uint2, kThreads>;
using Scan = cub::BlockScan<std::uint32_t, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
using Merge = cub::BlockMergeSort<std::uint64_t, kThreads, kMergedPerThread>;

struct DealingMemory {
  Reduce::TempStorage reduce_storage;
  Scan::TempStorage scan_storage;
  uint2 range;                         // Of the depths' bits.
  std::uint32_t bin_counts[kThreads];  // Of the histogram.
  float2 bin_buckets[kThreads];        // The first bucket of each bin, and how many it spans.
  std::uint32_t buckets[kThreads * kMostBucketsPerThread];
};

// No two keys are equal.
struct List {
  std::uint64_t *keys, *spare;
  std::uint32_t count;
  Hit* sorted;

  template <class Visit>
  __device__ void for_each(const std::uint64_t* from, const Visit& visit) const {
    constexpr std::uint32_t kInFlight = 4;
    for (std::uint32_t first = threadIdx.x; first < count; first += kInFlight * kThreads) {
      std::uint64_t own[kInFlight];
#pragma unroll
      for (std::uint32_t i = 0; i < kInFlight; ++i)
        own[i] = first + i * kThreads < count ? from[first + i * kThreads] : 0;
#pragma unroll
      for (std::uint32_t i = 0; i < kInFlight; ++i) {
        if (first + i * kThreads < count) visit(own[i]);
      }
    }
  }
};

__device__ std::uint32_t depth_bits(std::uint64_t key) { return std::uint32_t(key >> 32); }

// Gives keys to buckets, in order and about evenly.
class Dealer {
 public:
  // Leaves the buckets at 0.
  __device__ Dealer(const List& list, DealingMemory& memory)
      : memory_(memory),
        per_thread_(::min((list.count + kThreads - 1) / kThreads | 1, kMostBucketsPerThread)) {
    const auto join = [](uint2 a, uint2 b) { return uint2{::min(a.x, b.x), ::max(a.y, b.y)}; };
    uint2 range{~0U, 0};
    list.for_each(list.keys,
                  [&](std::uint64_t key) { range = join(range, {depth_bits(key), depth_bits(key)}); });
    range = Reduce(memory.reduce_storage).Reduce(range, join);
    if (threadIdx.x == 0) memory.range = range;
    memory.bin_counts[threadIdx.x] = 0;
    for (std::uint32_t i = 0; i < per_thread_; ++i) own_buckets()[i] = 0;
    __syncthreads();
    nearest_ = memory.range.x;
    // A little short of the last bin's end, whatever the rounding.
    bins_per_step_ = (kThreads - 0.5F) / (float(memory.range.y - nearest_) + 1);
    list.for_each(list.keys, [&](std::uint64_t key) { atomicAdd(&memory.bin_counts[int(bin_of(key))], 1); });
    __syncthreads();
    const std::uint32_t count = memory.bin_counts[threadIdx.x];
    std::uint32_t before = 0;
    Scan(memory.scan_storage).ExclusiveSum(count, before);
    // Whole numbers, so that no rounding can carry a key past the first of the next bin.
    const float buckets_per_key = (float(per_thread_ * kThreads) - 0.5F) / float(list.count);
    const float first = floorf(float(before) * buckets_per_key);
    memory.bin_buckets[threadIdx.x] = {first, floorf(float(before + count) * buckets_per_key) - first};
    __syncthreads();
  }

  __device__ int bucket_of(std::uint64_t key) const {
    const float bin = bin_of(key), whole = floorf(bin);
    const float2 buckets = memory_.bin_buckets[int(whole)];
    return int(buckets.x + (bin - whole) * buckets.y);
  }

  // Turns the buckets' sizes into their starts. False if one is too full.
  __device__ bool lay_out() {
    std::uint32_t start = 0, fullest = 0;
    for (std::uint32_t i = 0; i < per_thread_; ++i) {
      start += own_buckets()[i];
      fullest = ::max(fullest, own_buckets()[i]);
    }
    Scan(memory_.scan_storage).ExclusiveSum(start, start);
    for (std::uint32_t i = 0; i < per_thread_; ++i) start += ::cuda::std::exchange(own_buckets()[i], start);
    return __syncthreads_or(int(fullest > kFullestBucket)) == 0;
  }

 private:
  __device__ std::uint32_t* own_buckets() const { return memory_.buckets + threadIdx.x * per_thread_; }
  // Rounded by itself, so that every pass gets the same.
  __device__ float bin_of(std::uint64_t key) const {
    return __fmul_rn(float(depth_bits(key) - nearest_), bins_per_step_);
  }

  DealingMemory& memory_;
  std::uint32_t per_thread_, nearest_ = 0;
  float bins_per_step_ = 0;
};

__device__ bool sort_by_dealing(const List& list, DealingMemory& memory) {
  Dealer dealer(list, memory);
  list.for_each(list.keys, [&](std::uint64_t key) { atomicAdd(&memory.buckets[dealer.bucket_of(key)], 1); });
  __syncthreads();
  if (!dealer.lay_out()) return false;
  list.for_each(list.keys, [&](std::uint64_t key) {
    list.spare[atomicAdd(&memory.buckets[dealer.bucket_of(key)], 1)] = key;
  });
  __syncthreads();
  // Each bucket now holds its end.
  list.for_each(list.spare, [&](std::uint64_t key) {
    const int bucket = dealer.bucket_of(key);
    const std::uint32_t first = bucket > 0 ? memory.buckets[bucket - 1] : 0, end = memory.buckets[bucket];
    std::uint32_t place = first;
    for (std::uint32_t other = first; other < end; ++other) place += std::uint32_t(list.spare[other] < key);
    list.sorted[place] = Hit(key);
  });
  return true;
}

// Sorts runs in shared memory, then merges pairs of runs by ranking each key in the other run.
__device__ __noinline__ void sort_by_merging(List list, Merge::TempStorage& storage) {
  constexpr std::uint32_t kRun = kMergedPerThread * kThreads;
  const std::uint32_t count = list.count;
  for (std::uint32_t first = threadIdx.x * kMergedPerThread; first - threadIdx.x * kMergedPerThread < count;
       first += kRun) {
    std::uint64_t own[kMergedPerThread];
#pragma unroll
    for (std::uint32_t i = 0; i < kMergedPerThread; ++i)
      own[i] = first + i < count ? list.keys[first + i] : ~std::uint64_t{0};
    Merge(storage).Sort(own, [](std::uint64_t a, std::uint64_t b) { return a < b; });
#pragma unroll
    for (std::uint32_t i = 0; i < kMergedPerThread; ++i) {
      if (first + i < count) list.keys[first + i] = own[i];
    }
    __syncthreads();
  }
  for (std::uint32_t run = kRun; run < count; run *= 2) {
    for (std::uint32_t index = threadIdx.x; index < count; index += kThreads) {
      const std::uint64_t key = list.keys[index];
      const std::uint32_t own = index / run, other_first = ::min((own ^ 1) * run, count);
      const std::uint32_t rank = first_where(
          ::min(run, count - other_first), [&](std::uint32_t i) { return list.keys[other_first + i] > key; });
      list.spare[(own & ~1U) * run + index % run + rank] = key;
    }
    __syncthreads();
    ::cuda::std::swap(list.keys, list.spare);
  }
  for (std::uint32_t index = threadIdx.x; index < count; index += kThreads)
    list.sorted[index] = Hit(list.keys[index]);
}

__global__ void __launch_bounds__(kThreads, MSP_MOST_RESIDENT_THREADS / kThreads)
    sort_lists(const Pass pass) {
  __shared__ union {
    DealingMemory dealing;
    Merge::TempStorage merging;
  } memory;
  await_earlier_kernels();
  const TileList tile = pass.tile_lists[blockIdx.x];
  if (tile.count == 0) return;
  // The candidates have been placed, so their memory is spare.
  const List list{pass.keys + tile.first, reinterpret_cast<std::uint64_t*>(pass.candidates) + tile.first,
                  tile.count, pass.sorted_hits + tile.first};
  if (!sort_by_dealing(list, memory.dealing)) sort_by_merging(list, memory.merging);
}

}  // namespace

void launch_sort(const Pass& pass, const Target& target) {
  launch(target, sort_lists, tile_count(pass.size), kThreads, pass);
}

}  // namespace msp::cuda
