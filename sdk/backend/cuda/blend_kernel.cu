// The forward blend. A block takes a tile. Each warp walks the tile's list itself, and blends only the splats
// that touch its patch.
#include <cub/util_type.cuh>

#include "backend/cuda/patch.cuh"

namespace msp::cuda {
namespace {

// Splats are blended this many at a time, so that their exponentials overlap.
constexpr int kGroupSize = 8;
static_assert(kSegmentLength % kGroupSize == 0);

// A warp's queue of the splats that touch its patch.
constexpr int kRingSize = 32 + kGroupSize;
using Ring = std::array<Staged, kRingSize>;

// Calls blend(group, size) front to back, until every pixel has ended. Only the last group may be short, and
// it is filled up with splats that draw nothing.
template <class Blend>
__device__ void walk(const Pass& pass, const TileList& list, const Patch& patch, Ring& ring,
                     const Blend& blend) {
  const auto ended = [&] {
    return __all_sync(~0U, patch.transmittance[0] + patch.transmittance[1] == 0) != 0;
  };
  if (list.count == 0 || ended()) return;
  const std::uint32_t lane = threadIdx.x;
  // Indices are fetched two batches ahead and records one, which hides both latencies behind the blending.
  const auto index_at = [&](std::uint32_t place) {
    return pass.sorted_records[list.first + ::min(place, list.count - 1)];
  };
  std::uint32_t index = index_at(lane), next_index = index_at(lane + 32);
  Record record = pass.records[index];
  int head = 0, queued = 0;
  for (std::uint32_t first = 0; first < list.count; first += 32) {
    const bool wanted =
        first + lane < list.count && touches(record.shape.footprint, patch.left, patch.top, kPatchSide);
    const std::uint32_t votes = __ballot_sync(~0U, wanted);
    if (wanted)
      ring[(head + queued + __popc(votes & ((1U << lane) - 1))) % kRingSize] =
          patch.stage(record, index, pass.background);
    queued += __popc(votes);
    index = next_index;
    record = pass.records[index];
    next_index = index_at(first + lane + 64);
    const bool last = first + 32 >= list.count;
    if (last && int(lane) < (-queued & (kGroupSize - 1))) ring[(head + queued + lane) % kRingSize] = {};
    __syncwarp();
#pragma unroll 1
    for (; queued >= (last ? 1 : kGroupSize); queued -= kGroupSize) {
      blend(&ring[head], ::min(queued, kGroupSize));
      head = head + kGroupSize == kRingSize ? 0 : head + kGroupSize;
      if (ended()) return;
    }
    __syncwarp();
  }
}

using LaneColours = std::array<Vec3f, kLanePixels>;

// Notes for the backward pass what a warp is about to blend.
class SegmentWriter {
 public:
  __device__ void add(const Pass& pass, const Patch& patch, const LaneColours& colour, const Staged* group,
                      int size) {
    if (length_ == kSegmentLength) {
      std::uint32_t index = 0;
      if (threadIdx.x == 0) index = atomicAdd(&pass.counters->segments, 1);
      segment_ = pass.segments + __shfl_sync(~0U, index, 0);
      length_ = 0;
#pragma unroll
      for (int pixel = 0; pixel < kLanePixels; ++pixel) {
        segment_->start[pixel * 32 + threadIdx.x] = {colour[pixel], patch.transmittance[pixel]};
      }
    }
    if (int(threadIdx.x) < size) segment_->records[length_ + threadIdx.x] = group[threadIdx.x].record;
    length_ += size;
    if (threadIdx.x == 0) segment_->extent = {patch.left, patch.top, length_};
  }

 private:
  Segment* segment_ = nullptr;
  int length_ = kSegmentLength;
};

template <Purpose kPurpose>
__global__ void __launch_bounds__(32 * kWarpsPerBlock) blend_tiles(const Pass pass) {
  __shared__ cub::Uninitialized<Ring> rings[kWarpsPerBlock];
  const TileList list = pass.tile_lists[blockIdx.x];
  Patch patch{int(list.column * kTileSide + threadIdx.y % 2 * kPatchSide),
              int(list.row * kTileSide + threadIdx.y / 2 * kPatchSide)};
  patch.transmittance = {patch.holds(0, pass.size) ? 1.0F : 0.0F, patch.holds(1, pass.size) ? 1.0F : 0.0F};
  LaneColours colour{pass.background, pass.background};
  std::array<float, kLanePixels> alpha{}, depth{};
  [[maybe_unused]] SegmentWriter segments;
  walk(pass, list, patch, rings[threadIdx.y].Alias(), [&](const Staged* group, [[maybe_unused]] int size) {
    if constexpr (kPurpose == Purpose::training) segments.add(pass, patch, colour, group, size);
#pragma unroll
    for (int member = 0; member < kGroupSize; ++member) {
      const Staged splat = group[member];
      const auto layers = patch.add(splat);
#pragma unroll
      for (int pixel = 0; pixel < kLanePixels; ++pixel) {
        colour[pixel] = colour[pixel] + splat.colour * layers[pixel].weight;
        alpha[pixel] += layers[pixel].weight;
        depth[pixel] += layers[pixel].weight * splat.depth;
      }
    }
  });
#pragma unroll
  for (int pixel = 0; pixel < kLanePixels; ++pixel) {
    if (!patch.holds(pixel, pass.size)) continue;
    const std::uint32_t index = patch.index(pixel, pass.size);
    pass.colour[index] = colour[pixel];
    if constexpr (kPurpose == Purpose::rendering) {
      pass.alpha[index] = alpha[pixel];
      pass.depth[index] = expected_depth(depth[pixel], alpha[pixel]);
    }
  }
}

}  // namespace

void launch_blend(const Pass& pass, Purpose purpose, cudaStream_t stream) {
  const auto kernel =
      purpose == Purpose::rendering ? blend_tiles<Purpose::rendering> : blend_tiles<Purpose::training>;
  kernel<<<tile_count(pass.size), dim3(32, kWarpsPerBlock), 0, stream>>>(pass);
}

}  // namespace msp::cuda
