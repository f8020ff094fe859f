// Binning: count each tile's hits, place them, then sort each tile's list in its own block. Unlike one sort
// of all hits, this needs no size on the host.
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_scan.cuh>

#include "backend/cuda/kernels.h"

namespace msp::cuda {
namespace {

constexpr int kThreads = 256;
constexpr std::uint32_t kNoTile = ~0U;

// The first index below `count` for which `is_after` holds, or `count`.
template <class Predicate>
__device__ std::uint32_t first_where(std::uint32_t count, const Predicate& is_after) {
  std::uint32_t low = 0, high = count;
  while (low < high) {
    const std::uint32_t middle = (low + high) / 2;
    if (is_after(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// A thread for each candidate, so that a splat that fills the screen is shared out like any other.
__global__ void __launch_bounds__(kThreads) find_hits(const Pass pass) {
  const PassCounters counters = *pass.counters;
  if (counters.overflowed != 0) return;
  const std::uint32_t lane = threadIdx.x % 32, columns = tile_grid(pass.size).width;
  const auto count = std::uint32_t(counters.candidates());
  for (std::uint32_t index = blockIdx.x * kThreads + threadIdx.x; index - lane < count;
       index += gridDim.x * kThreads) {
    Candidate candidate{0, kNoTile, 0};
    if (index < count) {
      const PageRun run =
          pass.runs[first_where(counters.runs(),
                                [&](std::uint32_t r) { return pass.runs[r].first_candidate > index; }) -
                    1];
      const std::uint32_t* ends = pass.candidate_ends + std::size_t{run.page} * kPageSize;
      const std::uint32_t in_page = index - run.first_candidate;
      const std::uint32_t splat =
          first_where(kPageSize - 1, [&](std::uint32_t s) { return ends[s] > in_page; });
      const std::uint32_t in_splat = in_page - (splat > 0 ? ends[splat - 1] : 0),
                          record = run.page * kPageSize + splat;
      const RecordShape shape = pass.records[record].shape;
      const std::uint32_t column = shape.tiles.left + in_splat % shape.tiles.width;
      const std::uint32_t row = shape.tiles.top + in_splat / shape.tiles.width;
      if (touches(shape.footprint, int(column) * kTileSide, int(row) * kTileSide, kTileSide)) {
        candidate = {std::uint64_t{__float_as_uint(shape.footprint.depth)} << 32 | record,
                     row * columns + column, 0};
      }
    }
    // Neighbouring splats hit the same tiles, so a warp adds to each tile's count once.
    const std::uint32_t peers = __match_any_sync(~0U, candidate.tile);
    const std::uint32_t before = __popc(peers & ((1U << lane) - 1));
    std::uint32_t first_rank = 0;
    if (before == 0 && candidate.tile != kNoTile)
      first_rank = atomicAdd(&pass.tile_counts[candidate.tile], __popc(peers));
    candidate.rank = __shfl_sync(~0U, first_rank, __ffs(int(peers)) - 1) + before;
    if (index < count) pass.candidates[index] = candidate;
  }
}

constexpr int kListThreads = 1024;

// Lists are ordered by class, the longest first: a class spans 16 lengths, and the first takes all the
// longer.
__device__ std::uint32_t length_class(std::uint32_t count) {
  return kListThreads - 1 - ::min(count / 16, std::uint32_t{kListThreads - 1});
}

// One block gives each tile its range of hits, and its place in the order of work.
__global__ void __launch_bounds__(kListThreads) lay_out_lists(const Pass pass) {
  using Scan = cub::BlockScan<std::uint32_t, kListThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage scan_storage;
  __shared__ std::uint32_t class_places[kListThreads];
  const ImageSize grid = tile_grid(pass.size);
  const std::uint32_t tiles = grid.width * grid.height;
  class_places[threadIdx.x] = 0;
  __syncthreads();

  // Ranges need not follow the tiles' order, so each thread's tiles lie together.
  std::uint32_t start = 0;
  for (std::uint32_t tile = threadIdx.x; tile < tiles; tile += kListThreads) {
    const std::uint32_t count = pass.tile_counts[tile];
    start += count;
    atomicAdd(&class_places[length_class(count)], 1);
  }
  Scan(scan_storage).ExclusiveSum(start, start);
  __syncthreads();
  std::uint32_t place = class_places[threadIdx.x];
  Scan(scan_storage).ExclusiveSum(place, place);
  class_places[threadIdx.x] = place;
  __syncthreads();

  for (std::uint32_t tile = threadIdx.x; tile < tiles; tile += kListThreads) {
    const std::uint32_t count = pass.tile_counts[tile];
    pass.tile_counts[tile] = 0;
    pass.tile_starts[tile] = start;
    pass.tile_lists[atomicAdd(&class_places[length_class(count)], 1)] = {tile % grid.width, tile / grid.width,
                                                                         start, count};
    start += count;
  }
}

__global__ void __launch_bounds__(kThreads) place_hits(const Pass pass) {
  const PassCounters counters = *pass.counters;
  if (counters.overflowed != 0) return;
  const auto count = std::uint32_t(counters.candidates());
  for (std::uint32_t index = blockIdx.x * kThreads + threadIdx.x; index < count;
       index += gridDim.x * kThreads) {
    const Candidate candidate = pass.candidates[index];
    if (candidate.tile != kNoTile)
      pass.keys[pass.tile_starts[candidate.tile] + candidate.rank] = candidate.key;
  }
}

// Keys for each thread are odd numbers, which keeps threads out of each other's shared-memory banks.
constexpr int kMostKeysPerThread = 15;
template <int KeysPerThread>
using Sorter = cub::BlockMergeSort<std::uint64_t, kThreads, KeysPerThread>;
using SortStorage = Sorter<kMostKeysPerThread>::TempStorage;

// Sorts up to KeysPerThread * kThreads keys. A 32-bit `Out` keeps their record indices alone.
template <int KeysPerThread, class Out>
__device__ void sort_in_block(const std::uint64_t* keys, std::uint32_t count, Out* out,
                              SortStorage& storage) {
  std::uint64_t own[KeysPerThread];
#pragma unroll
  for (int i = 0; i < KeysPerThread; ++i) {
    const std::uint32_t index = i * kThreads + threadIdx.x;
    own[i] = index < count ? keys[index] : ~std::uint64_t{0};
  }
  Sorter<KeysPerThread>(reinterpret_cast<typename Sorter<KeysPerThread>::TempStorage&>(storage))
      .Sort(own, [](std::uint64_t a, std::uint64_t b) { return a < b; });
#pragma unroll
  for (int i = 0; i < KeysPerThread; ++i) {
    const std::uint32_t index = threadIdx.x * KeysPerThread + i;
    if (index < count) out[index] = Out(own[i]);
  }
}

// For a list that does not fit in shared memory: sorts it in runs, then merges pairs of runs by ranking each
// key in the other run. No two keys are equal.
__device__ void sort_long_list(std::uint64_t* keys, std::uint64_t* spare, std::uint32_t count,
                               std::uint32_t* out, SortStorage& storage) {
  constexpr std::uint32_t kRun = kMostKeysPerThread * kThreads;
  for (std::uint32_t first = 0; first < count; first += kRun) {
    sort_in_block<kMostKeysPerThread>(keys + first, ::min(kRun, count - first), keys + first, storage);
    __syncthreads();
  }
  for (std::uint32_t run = kRun; run < count; run *= 2) {
    for (std::uint32_t index = threadIdx.x; index < count; index += kThreads) {
      const std::uint64_t key = keys[index];
      const std::uint32_t own = index / run, other_first = ::min((own ^ 1) * run, count);
      const std::uint32_t rank = first_where(::min(run, count - other_first),
                                             [&](std::uint32_t i) { return keys[other_first + i] > key; });
      const std::uint32_t place = (own & ~1U) * run + index % run + rank;
      if (2 * run < count) {
        spare[place] = key;
      } else {
        out[place] = std::uint32_t(key);
      }
    }
    __syncthreads();
    ::cuda::std::swap(keys, spare);
  }
}

__global__ void __launch_bounds__(kThreads) sort_lists(const Pass pass) {
  __shared__ SortStorage storage;
  const TileList list = pass.tile_lists[blockIdx.x];
  std::uint64_t* keys = pass.keys + list.first;
  std::uint32_t* out = pass.sorted_records + list.first;
  if (list.count == 0) return;
  if (list.count <= kThreads) {
    sort_in_block<1>(keys, list.count, out, storage);
  } else if (list.count <= 3 * kThreads) {
    sort_in_block<3>(keys, list.count, out, storage);
  } else if (list.count <= 7 * kThreads) {
    sort_in_block<7>(keys, list.count, out, storage);
  } else if (list.count <= kMostKeysPerThread * kThreads) {
    sort_in_block<kMostKeysPerThread>(keys, list.count, out, storage);
  } else {
    // The candidates have been placed, so their memory is free.
    sort_long_list(keys, reinterpret_cast<std::uint64_t*>(pass.candidates) + list.first, list.count, out,
                   storage);
  }
}

}  // namespace

void launch_bin(const Pass& pass, int multiprocessors, cudaStream_t stream) {
  const int resident_blocks = multiprocessors * (2048 / kThreads);
  find_hits<<<resident_blocks, kThreads, 0, stream>>>(pass);
  lay_out_lists<<<1, kListThreads, 0, stream>>>(pass);
  place_hits<<<resident_blocks, kThreads, 0, stream>>>(pass);
  sort_lists<<<tile_count(pass.size), kThreads, 0, stream>>>(pass);
}

}  // namespace msp::cuda
