// The backward blend. Warps take segments from a queue, so one crowded tile does not hold up the step.
//
// Lanes are pixels, as in the forward pass, and write two numbers for each splat and pixel to a table.
// Summing along its rows replaces a warp-wide reduction of every sum for every splat.
#include <cub/util_type.cuh>
#include <cuda/std/bit>

#include "backend/cuda/patch_sums.cuh"

namespace msp::cuda {
namespace {

// Small blocks waste little of the shared memory, which is what limits them on most GPUs.
constexpr int kWarpsPerBlock = 2, kMostBlocksPerMultiprocessor = 10;
constexpr int kOverlapped = 8;  // Splats.

struct WarpMemory {
  StagedBatch splats;
  std::array<PatchSums, kBatchSize> sums;
  TermTable table;
};

__device__ SplatGradient<float> to_splat_frame(const PatchSums& sums, const PatchShape& splat) {
  // The sum of g t times each of 1, x and y.
  const float t = splat.a * sums.gx + splat.b * sums.gy + splat.t0 * sums.g;
  const float tx = splat.a * sums.gxx + splat.b * sums.gxy + splat.t0 * sums.gx;
  const float ty = splat.a * sums.gxy + splat.b * sums.gyy + splat.t0 * sums.gy;
  const float s = splat.c * sums.gy + splat.s0 * sums.g, sy = splat.c * sums.gyy + splat.s0 * sums.gy;
  return {{sums.g, t, s, splat.a * tx + splat.b * ty + splat.t0 * t, splat.c * ty + splat.s0 * t,
           splat.c * sy + splat.s0 * s},
          sums.colour,
          sums.weight,
          sums.magnitude};
}

__device__ void add_atomically(float4* total, const float4& more) {
#if __CUDA_ARCH__ >= 900
  atomicAdd(total, more);
#else
  atomicAdd(&total->x, more.x);
  atomicAdd(&total->y, more.y);
  atomicAdd(&total->z, more.z);
  atomicAdd(&total->w, more.w);
#endif
}

constexpr std::uint32_t kNoRecord = ~0U;

// Adds each lane's splat to its record. Neighbouring lanes add the parts of one, which then travel together.
template <bool kOfPlanes>
__device__ void add_gradients(const Pass& pass, std::uint32_t record, const PatchShape& shape,
                              WarpMemory& memory) {
  constexpr std::uint32_t kParts = sizeof(RecordGradient) / sizeof(float4);
  static_assert(sizeof(PatchSums) == sizeof(RecordGradient));
  if (record != kNoRecord) {
    PatchSums sums = memory.sums[threadIdx.x];
    if constexpr (kOfPlanes) {
      sums.colour = shifted_plane_backward(sums.colour, shape.du, shape.dv);
      sums.weight = sums.magnitude + abs(sums.colour.x);  // Its own column summed pulls.
    }
    memory.sums[threadIdx.x] = ::cuda::std::bit_cast<PatchSums>(RecordGradient{to_splat_frame(sums, shape)});
    if (!(sums.weight > 0)) record = kNoRecord;
  }
  __syncwarp();
#pragma unroll
  for (std::uint32_t turn = 0; turn < kParts; ++turn) {
    const std::uint32_t part = 32 * turn + threadIdx.x, owner = __shfl_sync(~0U, record, int(part / kParts));
    if (owner == kNoRecord) continue;
    add_atomically(reinterpret_cast<float4*>(pass.gradients + owner) + part % kParts,
                   reinterpret_cast<const float4*>(memory.sums.data())[part]);
  }
}

struct LanePixels {
  std::array<Vec3f, kLanePixels> gradient{};
  std::array<float, kLanePixels> behind{};  // See layer_backward().
  std::array<RangeTarget<float>, kLanePixels>
      targets;  // For planes, whose gradients are these targets' pull factors.
};

// Also puts the patch as it was at the segment's start.
template <bool kOfPlanes>
__device__ LanePixels load_pixels(const Pass& pass, const Segment& segment, Patch& patch) {
  LanePixels pixels;
#pragma unroll
  for (int pixel = 0; pixel < kLanePixels; ++pixel) {
    const PixelState start = segment.start[pixel * 32 + threadIdx.x];
    patch.transmittance[pixel] = start.transmittance;
    if (!patch.holds(pixel, pass.size)) continue;
    const std::uint32_t index = patch.index(pixel, pass.size);
    if constexpr (kOfPlanes) {
      pixels.targets[pixel] = patch.target(pass, pixel);
      pixels.gradient[pixel] = pixels.targets[pixel].pull_factors();
      pixels.behind[pixel] = pass.colour[index].x - start.colour.x;
    } else {
      pixels.gradient[pixel] = pass.colour_gradients[index];
      pixels.behind[pixel] = dot(pixels.gradient[pixel], pass.colour[index] - start.colour);
    }
  }
  return pixels;
}

// Terms are stored only after several splats: no load from shared memory can start before an earlier store,
// so storing at once would leave no two splats' work to overlap.
template <bool kOfPlanes>
__device__ void fill_table(int first, Patch& patch, LanePixels& pixels, WarpMemory& memory) {
#pragma unroll
  for (int done = 0; done < kSummedSplats; done += kOverlapped) {
    std::array<Terms, kOverlapped / 2> terms;
    patch.add<kOverlapped>(
        memory.splats, first + done, [&](int member, const Vec3f& colour, const auto& layers) {
          std::array weights{layers[0].weight, layers[1].weight};
          const auto g = [&](int pixel) {
            if constexpr (kOfPlanes) {
              const auto [cost, pull] = pixels.targets[pixel].agreement(colour);
              weights[pixel] *= pull;
              return layer_backward(layers[pixel], cost, pixels.behind[pixel]);
            } else {
              return layer_backward(layers[pixel], dot(colour, pixels.gradient[pixel]), pixels.behind[pixel]);
            }
          };
          terms[member / 2].g[member % 2] = half_pair(g(0), g(1));
          terms[member / 2].weight[member % 2] = half_pair(weights[0], weights[1]);
        });
#pragma unroll
    for (int pair = 0; pair < kOverlapped / 2; ++pair)
      memory.table[done / 2 + pair][threadIdx.x] = terms[pair];
  }
}

template <bool kOfPlanes>
__device__ void segment_backward(const Pass& pass, const Segment& segment, PatchSummer& summer,
                                 WarpMemory& memory) {
  const SegmentExtent extent = segment.extent;
  Patch patch{extent.left, extent.top};
  // Indices are fetched two batches ahead and records one, which hides both latencies.
  const auto index_at = [&](int first) {
    return first + int(threadIdx.x) < extent.length ? segment.records[first + threadIdx.x] : kNoRecord;
  };
  const auto record_at = [&](std::uint32_t index) { return pass.records[index != kNoRecord ? index : 0]; };
  std::uint32_t index = index_at(0), next_index = index_at(kBatchSize);
  LanePixels pixels = load_pixels<kOfPlanes>(pass, segment, patch);
  Record record = record_at(index);
  summer.begin_patch(pixels.gradient, memory.table);
  for (int first = 0; first < extent.length; first += kBatchSize) {
    const PatchShape shape =
        patch.stage<kOfPlanes>(record, index != kNoRecord, pass.background, memory.splats);
    const std::uint32_t later_index = index_at(first + 2 * kBatchSize);
    record = record_at(next_index);
    __syncwarp();
#pragma unroll 1
    for (int member = 0; member < ::min(kBatchSize, extent.length - first); member += kSummedSplats) {
      fill_table<kOfPlanes>(member, patch, pixels, memory);
      __syncwarp();
      summer.sum(memory.table, &memory.sums[member]);
      __syncwarp();
    }
    add_gradients<kOfPlanes>(pass, index, shape, memory);
    index = next_index;
    next_index = later_index;
  }
}

template <bool kOfPlanes>
__global__ void __launch_bounds__(32 * kWarpsPerBlock, kMostBlocksPerMultiprocessor)
    blend_segments_backward(const Pass pass) {
  __shared__ cub::Uninitialized<WarpMemory> memories[kWarpsPerBlock];
  PatchSummer summer;
  await_earlier_kernels();
  const std::uint32_t count = pass.counters->segments;
  // A warp's first segment is fixed, and the rest come from the queue.
  for (std::uint32_t index = blockIdx.x * kWarpsPerBlock + threadIdx.y; index < count;) {
    segment_backward<kOfPlanes>(pass, pass.segments[index], summer, memories[threadIdx.y].Alias());
    if (threadIdx.x == 0) index = gridDim.x * kWarpsPerBlock + atomicAdd(&pass.counters->segments_taken, 1);
    index = __shfl_sync(~0U, index, 0);
  }
}

}  // namespace

int backward_blocks_per_multiprocessor() {
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, blend_segments_backward<false>,
                                                      32 * kWarpsPerBlock, 0),
        "loading kernels");
  return blocks;
}

void launch_blend_backward(const Pass& pass, Blending blending, const Target& target) {
  launch(target,
         blending == Blending::plane_cost ? blend_segments_backward<true> : blend_segments_backward<false>,
         target.backward_blocks, dim3(32, kWarpsPerBlock), pass);
}

}  // namespace msp::cuda
