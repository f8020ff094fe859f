// Binning: count each tile's hits, give each tile a range, and place the hits there.
#include <cub/block/block_scan.cuh>

#include "backend/cuda/launch.cuh"
#include "backend/cuda/search.cuh"

namespace msp::cuda {
namespace {

constexpr int kThreads = 256, kCandidatesPerThread = kChunkLength / kThreads;
constexpr std::uint32_t kNoTile = ~0U;

// A page's splats lie close together, so a block first counts their hits by itself, in a square of tiles that
// wraps around. Where two tiles share a slot, the lower has it.
constexpr std::uint32_t kSlotsAcross = 32, kSlots = kSlotsAcross * kSlotsAcross;
constexpr std::uint32_t kSlotsPerThread = kSlots / kThreads;
using ChunkScan = cub::BlockScan<std::uint32_t, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;

struct ChunkMemory {
  std::uint32_t ends[kPageSize];  // The page's.
  std::uint32_t tiles[kSlots];
  // Counts each slot's hits, and is then set to the rank of the first in its tile's list.
  std::uint32_t ranks[kSlots];
  std::uint16_t first_places[kSlots];  // In `grouped`.
  ChunkScan::TempStorage scan_storage;
  std::uint32_t strays;  // Hits without a slot.
  // Those of a tile lie together, so that they are placed together. Strays are last.
  Candidate grouped[kChunkLength];
};

struct Tested {
  Candidate candidate{0, kNoTile, 0};
  std::uint32_t slot = 0;
};

// `ends` are the page's.
__device__ Tested test_candidate(const Pass& pass, std::uint32_t page, const std::uint32_t* ends,
                                 std::uint32_t in_page) {
  const std::uint32_t splat = first_where(kPageSize - 1, [&](std::uint32_t s) { return ends[s] > in_page; });
  const std::uint32_t in_splat = in_page - (splat > 0 ? ends[splat - 1] : 0),
                      record = page * kPageSize + splat;
  const RecordShape shape = pass.records[record].shape;
  const std::uint32_t column = shape.tiles.left + in_splat % shape.tiles.width;
  const std::uint32_t row = shape.tiles.top + in_splat / shape.tiles.width;
  std::uint32_t patches = 0;
#pragma unroll
  for (int patch = 0; patch < kPatchesPerTile; ++patch) {
    patches |=
        std::uint32_t(touches(shape.footprint, patch_left(column, patch), patch_top(row, patch), kPatchSide))
        << patch;
  }
  const Hit hit = record << kPatchesPerTile | patches;
  return {{std::uint64_t{__float_as_uint(shape.footprint.depth)} << 32 | hit,
           patches != 0 ? row * tile_grid(pass.size).width + column : kNoTile, 0},
          row % kSlotsAcross * kSlotsAcross + column % kSlotsAcross};
}

// Ranks the hits with one addition to each tile's count, and groups them. Returns how many have a slot.
__device__ std::uint32_t group_hits(const Pass& pass, std::array<Tested, kCandidatesPerThread>& own,
                                    std::uint32_t length, ChunkMemory& memory) {
  for (const auto& [candidate, slot] : own) {
    if (candidate.tile != kNoTile) atomicMin(&memory.tiles[slot], candidate.tile);
  }
  __syncthreads();
  for (auto& [candidate, slot] : own) {
    if (candidate.tile == kNoTile) continue;
    candidate.rank = memory.tiles[slot] == candidate.tile ? atomicAdd(&memory.ranks[slot], 1)
                                                          : atomicAdd(&pass.tile_counts[candidate.tile], 1);
  }
  __syncthreads();
  std::uint32_t counts[kSlotsPerThread], first_ranks[kSlotsPerThread]{}, first_places[kSlotsPerThread],
      total = 0;
#pragma unroll
  for (std::uint32_t i = 0; i < kSlotsPerThread; ++i) {
    const std::uint32_t slot = i * kThreads + threadIdx.x;
    counts[i] = memory.ranks[slot];
    if (counts[i] > 0) first_ranks[i] = atomicAdd(&pass.tile_counts[memory.tiles[slot]], counts[i]);
  }
  ChunkScan(memory.scan_storage).ExclusiveSum(counts, first_places, total);
#pragma unroll
  for (std::uint32_t i = 0; i < kSlotsPerThread; ++i) {
    memory.ranks[i * kThreads + threadIdx.x] = first_ranks[i];
    memory.first_places[i * kThreads + threadIdx.x] = std::uint16_t(first_places[i]);
  }
  __syncthreads();
  for (const auto& [candidate, slot] : own) {
    if (candidate.tile == kNoTile) continue;
    if (memory.tiles[slot] == candidate.tile) {
      memory.grouped[memory.first_places[slot] + candidate.rank] = {candidate.key, candidate.tile,
                                                                    memory.ranks[slot] + candidate.rank};
    } else {
      memory.grouped[length - 1 - atomicAdd(&memory.strays, 1)] = candidate;
    }
  }
  __syncthreads();
  return total;
}

// Blocks take chunks, so that a splat that fills the screen is shared out like any other.
__global__ void __launch_bounds__(kThreads, MSP_MOST_RESIDENT_THREADS / kThreads - 1)
    find_hits(const Pass pass) {
  static_assert(kThreads == kPageSize);
  __shared__ ChunkMemory memory;
  await_earlier_kernels();
  const PassCounters counters = *pass.counters;
  if (counters.overflowed != 0) return;
  for (std::uint32_t index = blockIdx.x; index < counters.chunks(); index += gridDim.x) {
    const Chunk chunk = pass.chunks[index];
    memory.ends[threadIdx.x] = pass.candidate_ends[chunk.page * kPageSize + threadIdx.x];
    for (std::uint32_t slot = threadIdx.x; slot < kSlots; slot += kThreads) {
      memory.tiles[slot] = kNoTile;
      memory.ranks[slot] = 0;
    }
    if (threadIdx.x == 0) memory.strays = 0;
    __syncthreads();
    std::array<Tested, kCandidatesPerThread> own;
#pragma unroll
    for (int i = 0; i < kCandidatesPerThread; ++i) {
      const std::uint32_t place = i * kThreads + threadIdx.x;
      if (place < chunk.length)
        own[i] = test_candidate(pass, chunk.page, memory.ends, chunk.first_in_page + place);
    }
    const std::uint32_t with_slots = group_hits(pass, own, chunk.length, memory);
    for (std::uint32_t place = threadIdx.x; place < chunk.length; place += kThreads) {
      const bool is_hit = place < with_slots || place >= chunk.length - memory.strays;
      pass.candidates[chunk.first_in_pass + place] =
          is_hit ? memory.grouped[place] : Candidate{0, kNoTile, 0};
    }
    __syncthreads();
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
  await_earlier_kernels();
  const ImageSize grid = tile_grid(pass.size);
  const std::uint32_t tiles = grid.width * grid.height;
  class_places[threadIdx.x] = 0;
  __syncthreads();

  // Ranges need not follow the tiles' order, so each thread's tiles lie together.
  std::uint32_t start = 0;
#pragma unroll 4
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

  std::uint32_t next_count = threadIdx.x < tiles ? pass.tile_counts[threadIdx.x] : 0;
  for (std::uint32_t tile = threadIdx.x; tile < tiles; tile += kListThreads) {
    const std::uint32_t count = next_count;
    if (tile + kListThreads < tiles) next_count = pass.tile_counts[tile + kListThreads];
    pass.tile_counts[tile] = 0;
    pass.tile_starts[tile] = start;
    pass.tile_lists[atomicAdd(&class_places[length_class(count)], 1)] = {tile % grid.width, tile / grid.width,
                                                                         start, count};
    start += count;
  }
}

__global__ void __launch_bounds__(kThreads) place_hits(const Pass pass) {
  await_earlier_kernels();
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

}  // namespace

void launch_bin(const Pass& pass, const Target& target) {
  const int resident_blocks = target.multiprocessors * (2048 / kThreads);
  // More blocks than fit at once, so that the hardware evens out chunks of different lengths.
  launch(target, find_hits, 4 * resident_blocks, kThreads, pass);
  launch(target, lay_out_lists, 1, kListThreads, pass);
  launch(target, place_hits, resident_blocks, kThreads, pass);
}

}  // namespace msp::cuda
