// The forward blend. A block is one warp, so that the hardware hands out patches one by one. It picks from
// its tile's list the splats that touch its patch, and blends those.
#include <cub/util_type.cuh>

#include "backend/cuda/patch.cuh"

namespace msp::cuda {
namespace {

// Splats are blended this many at a time, so that their exponentials overlap.
constexpr int kGroupSize = 16;
static_assert(kSegmentLength % kBatchSize == 0);

struct Batch {
  int size = 0;              // Only the last is short.
  std::uint32_t record = 0;  // This lane's, if it is within the size.
};

// Picks a patch's records from its tile's list. It reads ahead, which hides the latency behind the blending.
class Picker {
 public:
  static constexpr int kHitsPerLane = 4, kRingSize = 256;
  static_assert(kRingSize >= kBatchSize + 32 * kHitsPerLane);
  using Ring = std::array<std::uint32_t, kRingSize>;

  __device__ Picker(const Hit* hits, std::uint32_t count, int patch, Ring& ring)
      : hits_(hits), count_(count), patch_bit_(1U << patch), ring_(ring) {
    read_ahead();
  }

  __device__ Batch next() {
    while (tail_ - head_ < kBatchSize && taken_ < count_) {
#pragma unroll
      for (const Hit hit : ahead_) {
        const bool wanted = (hit & patch_bit_) != 0;
        const std::uint32_t votes = __ballot_sync(~0U, wanted), before = votes & ((1U << threadIdx.x) - 1);
        if (wanted) ring_[(tail_ + __popc(before)) % kRingSize] = hit >> kPatchesPerTile;
        tail_ += __popc(votes);
      }
      taken_ += 32 * kHitsPerLane;
      read_ahead();
    }
    __syncwarp();
    Batch batch{::min(int(tail_ - head_), kBatchSize)};
    if (int(threadIdx.x) < batch.size) batch.record = ring_[(head_ + threadIdx.x) % kRingSize];
    head_ += batch.size;
    __syncwarp();
    return batch;
  }

 private:
  __device__ void read_ahead() {
#pragma unroll
    for (int i = 0; i < kHitsPerLane; ++i) {
      const std::uint32_t place = taken_ + 32 * i + threadIdx.x;
      ahead_[i] = place < count_ ? hits_[place] : 0;
    }
  }

  const Hit* hits_;
  std::uint32_t count_, patch_bit_, taken_ = 0;
  std::array<Hit, kHitsPerLane> ahead_;
  Ring& ring_;
  std::uint32_t head_ = 0, tail_ = 0;
};

struct LaneSums {
  std::array<Vec3f, kLanePixels> colour;
  std::array<DepthSums<float>, kLanePixels> depths;
  std::array<RangeTarget<float>, kLanePixels> targets;  // For a plane's cost.
};

// Notes for the backward pass what a warp blends.
class SegmentWriter {
 public:
  __device__ void begin_batch(const Pass& pass, const Patch& patch, const LaneSums& sums,
                              const Batch& batch) {
    if (length_ == kSegmentLength) {
      std::uint32_t index = 0;
      if (threadIdx.x == 0) index = atomicAdd(&pass.counters->segments, 1);
      segment_ = pass.segments + __shfl_sync(~0U, index, 0);
      length_ = 0;
#pragma unroll
      for (int pixel = 0; pixel < kLanePixels; ++pixel) {
        segment_->start[pixel * 32 + threadIdx.x] = {sums.colour[pixel], patch.transmittance[pixel]};
      }
    }
    segment_->records[length_ + threadIdx.x] = batch.record;
  }

  __device__ void end_batch(const Patch& patch, int blended) {
    length_ += blended;
    if (threadIdx.x == 0) segment_->extent = {patch.left, patch.top, length_};
  }

 private:
  Segment* segment_ = nullptr;
  int length_ = kSegmentLength;
};

__device__ bool has_ended(const Patch& patch) {
  return __any_sync(~0U, is_open(max(patch.transmittance[0], patch.transmittance[1]))) == 0;
}

template <Blending kBlending>
__device__ void blend_group(const StagedBatch& batch, const float* depths, int first, Patch& patch,
                            LaneSums& sums) {
  patch.add<kGroupSize>(
      batch, first, [&]([[maybe_unused]] int member, const Vec3f& colour, const auto& layers) {
#pragma unroll
        for (int pixel = 0; pixel < kLanePixels; ++pixel) {
          const Layer<float>& layer = layers[pixel];
          if constexpr (kBlending == Blending::plane_cost) {
            sums.colour[pixel].x += layer.weight * sums.targets[pixel].agreement(colour).cost;
          } else if constexpr (kBlending == Blending::median_plane) {
            keep_median(colour, layer.transmittance + layer.weight, sums.colour[pixel]);
          } else {
            sums.colour[pixel] = sums.colour[pixel] + colour * layer.weight;
            sums.depths[pixel].add(layer.weight, depths[first + member]);
          }
        }
      });
}

template <Blending kBlending>
__global__ void __launch_bounds__(32) blend_patches(const Pass pass) {
  constexpr bool kTrains = kBlending == Blending::for_training || kBlending == Blending::plane_cost;
  __shared__ Picker::Ring ring;
  __shared__ cub::Uninitialized<StagedBatch> staged;
  __shared__ alignas(16) float depths[kBatchSize];
  await_earlier_kernels();
  const TileList list = pass.tile_lists[blockIdx.x / kPatchesPerTile];
  const int in_tile = int(blockIdx.x % kPatchesPerTile);
  Patch patch{patch_left(list.column, in_tile), patch_top(list.row, in_tile)};
  patch.transmittance = {patch.holds(0, pass.size) ? 1.0F : 0.0F, patch.holds(1, pass.size) ? 1.0F : 0.0F};
  bool ended = has_ended(patch);
  if (ended) return;

  LaneSums sums{{pass.background, pass.background}};
  if constexpr (kBlending == Blending::plane_cost) {
#pragma unroll
    for (int pixel = 0; pixel < kLanePixels; ++pixel) {
      sums.targets[pixel] = patch.target(pass, pixel);
      patch.transmittance[pixel] = float(sums.targets[pixel].range > 0);
    }
    ended = has_ended(patch);
  }
  [[maybe_unused]] SegmentWriter segments;
  Picker picker(pass.sorted_hits + list.first, list.count, in_tile, ring);
  Batch batch = picker.next();
  Record record;
  if (batch.size > 0) record = pass.records[batch.record];
  while (batch.size > 0 && !ended) {
    const int size = batch.size;
    const bool has_splat = int(threadIdx.x) < size;
    patch.stage<(kBlending >= Blending::median_plane)>(record, has_splat, pass.background, staged.Alias());
    if constexpr (kBlending == Blending::with_depth)
      depths[threadIdx.x] = has_splat ? record.shape.footprint.depth : 0;
    if constexpr (kTrains) segments.begin_batch(pass, patch, sums, batch);
    batch = picker.next();
    record = pass.records[batch.record];
    int blended = 0;
#pragma unroll 1
    for (; blended < size && !ended; blended += kGroupSize) {
      blend_group<kBlending>(staged.Alias(), depths, blended, patch, sums);
      ended = has_ended(patch);
    }
    if constexpr (kTrains) segments.end_batch(patch, ::min(blended, size));
    __syncwarp();
  }

#pragma unroll
  for (int pixel = 0; pixel < kLanePixels; ++pixel) {
    if (!patch.holds(pixel, pass.size)) continue;
    const std::uint32_t index = patch.index(pixel, pass.size);
    if constexpr (kBlending == Blending::median_plane) {
      sums.colour[pixel] = patch.transmittance[pixel] > 0.5F
                               ? Vec3f{}
                               : shifted_plane(sums.colour[pixel], Patch::x_of(pixel), Patch::y());
      pass.median_depth[index] = sums.colour[pixel].x;
    }
    pass.colour[index] = sums.colour[pixel];
    if constexpr (kBlending == Blending::with_depth) {
      const PixelDepths found = depths_of(sums.depths[pixel]);
      pass.alpha[index] = found.alpha;
      pass.depth[index] = found.expected;
      pass.median_depth[index] = found.median;
    }
  }
}

}  // namespace

void launch_blend(const Pass& pass, Blending blending, const Target& target) {
  // In the order of Blending.
  const std::array kernels{blend_patches<Blending::colour_alone>, blend_patches<Blending::with_depth>,
                           blend_patches<Blending::for_training>, blend_patches<Blending::median_plane>,
                           blend_patches<Blending::plane_cost>};
  launch(target, kernels[std::size_t(blending)], kPatchesPerTile * tile_count(pass.size), 32, pass);
}

}  // namespace msp::cuda
