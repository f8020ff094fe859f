// The backward blend. Warps take segments from a queue, so one crowded tile does not hold up the step.
//
// Each group of splats has two phases. First lanes are pixels, as in the forward pass, and write two numbers
// for each splat and pixel to a table. Then lanes are splats, a few to each, and sum along the table's rows.
// That replaces a warp-wide reduction of every sum for every splat.
#include <cub/util_type.cuh>

#include "backend/cuda/patch.cuh"

namespace msp::cuda {
namespace {

constexpr int kGroupSize = 16;
constexpr int kBlocksPerMultiprocessor = 5;

struct alignas(16) PatchRow {
  std::array<Vec3f, kPatchSide> gradients;
  float4 padding;  // Keeps the rows that are read together out of each other's banks.
};

struct WarpMemory {
  std::array<Staged, 32> splats;
  // g and the blend weight at a lane's two pixels. The extra column keeps rows out of each other's banks.
  float4 table[kGroupSize][32 + 1];
  std::array<PatchRow, kPatchSide> rows;
};

// Sums of g times 1, x, y, x^2, x y and y^2 in patch coordinates; of the blend weight times the pixel's
// gradient by R, G and B, and times 1; and of |g|.
enum Sum : std::uint8_t { kG, kX, kY, kXX, kXY, kYY, kRed, kGreen, kBlue, kWeight, kMagnitude, kSumCount };
using Sums = std::array<float, kSumCount>;

__device__ Sums sum_over_patch(const WarpMemory& memory, int member, int part) {
  constexpr int kCellsAcross = kPatchSide / kLanePixels, kRowsPerPart = kGroupSize / kCellsAcross;
  Sums sums{};
#pragma unroll
  for (int own_row = 0; own_row < kRowsPerPart; ++own_row) {
    const int row = part * kRowsPerPart + own_row;
    float row_g = 0, row_x = 0;
#pragma unroll
    for (int column = 0; column < kPatchSide; ++column) {
      const float4 cell = memory.table[member][row * kCellsAcross + column / kLanePixels];
      const float g = column % 2 == 0 ? cell.x : cell.z, weight = column % 2 == 0 ? cell.y : cell.w;
      const float x = float(column) - kPatchCentre;
      const Vec3f pixel = memory.rows[row].gradients[column];
      row_g += g;
      row_x += g * x;
      sums[kXX] += g * (x * x);
      sums[kRed] += weight * pixel.x;
      sums[kGreen] += weight * pixel.y;
      sums[kBlue] += weight * pixel.z;
      sums[kWeight] += weight;
      sums[kMagnitude] += abs(g);
    }
    const float y = float(row) - kPatchCentre;
    sums[kG] += row_g;
    sums[kX] += row_x;
    sums[kY] += row_g * y;
    sums[kXY] += row_x * y;
    sums[kYY] += row_g * (y * y);
  }
#pragma unroll
  for (float& sum : sums) {
#pragma unroll
    for (int distance = kGroupSize; distance < 32; distance *= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  }
  return sums;
}

__device__ SplatGradient<float> to_splat_frame(const Sums& sums, const Staged& splat) {
  // The sum of g t times each of 1, x and y.
  const float t = splat.a * sums[kX] + splat.b * sums[kY] + splat.t0 * sums[kG];
  const float tx = splat.a * sums[kXX] + splat.b * sums[kXY] + splat.t0 * sums[kX];
  const float ty = splat.a * sums[kXY] + splat.b * sums[kYY] + splat.t0 * sums[kY];
  const float s = splat.c * sums[kY] + splat.s0 * sums[kG], sy = splat.c * sums[kYY] + splat.s0 * sums[kY];
  return {{sums[kG], t, s, splat.a * tx + splat.b * ty + splat.t0 * t, splat.c * ty + splat.s0 * t,
           splat.c * sy + splat.s0 * s},
          {sums[kRed], sums[kGreen], sums[kBlue]},
          sums[kWeight],
          sums[kMagnitude]};
}

__device__ void add_atomically(RecordGradient& total, const RecordGradient& more) {
  using Quads = std::array<float4, sizeof(RecordGradient) / sizeof(float4)>;
  Quads quads;
  memcpy(&quads, &more, sizeof(quads));
#pragma unroll
  for (std::size_t i = 0; i < quads.size(); ++i) {
    float4* to = reinterpret_cast<float4*>(&total) + i;
#if __CUDA_ARCH__ >= 900
    atomicAdd(to, quads[i]);
#else
    atomicAdd(&to->x, quads[i].x);
    atomicAdd(&to->y, quads[i].y);
    atomicAdd(&to->z, quads[i].z);
    atomicAdd(&to->w, quads[i].w);
#endif
  }
}

struct LanePixels {
  std::array<Vec3f, kLanePixels> gradient{};
  std::array<float, kLanePixels> behind{};  // See layer_backward().
};

// Also puts the patch as it was at the segment's start.
__device__ LanePixels load_pixels(const Pass& pass, const Segment& segment, Patch& patch,
                                  WarpMemory& memory) {
  LanePixels pixels;
#pragma unroll
  for (int pixel = 0; pixel < kLanePixels; ++pixel) {
    const PixelState start = segment.start[pixel * 32 + threadIdx.x];
    patch.transmittance[pixel] = start.transmittance;
    if (patch.holds(pixel, pass.size)) {
      const std::uint32_t index = patch.index(pixel, pass.size);
      pixels.gradient[pixel] = pass.colour_gradients[index];
      pixels.behind[pixel] = dot(pixels.gradient[pixel], pass.colour[index] - start.colour);
    }
    memory.rows[Patch::row()].gradients[Patch::column() + pixel] = pixels.gradient[pixel];
  }
  return pixels;
}

__device__ void group_backward(const Pass& pass, const Staged* group, Patch& patch, LanePixels& pixels,
                               WarpMemory& memory) {
#pragma unroll
  for (int member = 0; member < kGroupSize; ++member) {
    const Staged splat = group[member];
    const auto [first, second] = patch.add(splat);
    memory.table[member][threadIdx.x] = {
        layer_backward(first, dot(splat.colour, pixels.gradient[0]), pixels.behind[0]), first.weight,
        layer_backward(second, dot(splat.colour, pixels.gradient[1]), pixels.behind[1]), second.weight};
  }
  __syncwarp();
  const int member = int(threadIdx.x) % kGroupSize, part = int(threadIdx.x) / kGroupSize;
  const Sums sums = sum_over_patch(memory, member, part);
  if (part == 0 && sums[kWeight] > 0) {
    const Staged splat = group[member];
    add_atomically(pass.gradients[splat.record], {to_splat_frame(sums, splat)});
  }
  __syncwarp();
}

__global__ void __launch_bounds__(32 * kWarpsPerBlock, kBlocksPerMultiprocessor)
    blend_segments_backward(const Pass pass) {
  __shared__ cub::Uninitialized<WarpMemory> memories[kWarpsPerBlock];
  WarpMemory& memory = memories[threadIdx.y].Alias();
  const std::uint32_t count = pass.counters->segments;
  // A warp's first segment is fixed, and the rest come from the queue.
  for (std::uint32_t index = blockIdx.x * kWarpsPerBlock + threadIdx.y; index < count;) {
    const Segment& segment = pass.segments[index];
    const SegmentExtent extent = segment.extent;
    Patch patch{extent.left, extent.top};
    LanePixels pixels = load_pixels(pass, segment, patch, memory);
    for (int first = 0; first < extent.length; first += 32) {
      Staged splat;
      if (first + int(threadIdx.x) < extent.length) {
        const std::uint32_t record = segment.records[first + threadIdx.x];
        splat = patch.stage(Record(pass.records[record]), record, pass.background);
      }
      memory.splats[threadIdx.x] = splat;
      __syncwarp();
#pragma unroll 1
      for (int member = 0; member < ::min(32, extent.length - first); member += kGroupSize) {
        group_backward(pass, &memory.splats[member], patch, pixels, memory);
      }
    }
    if (threadIdx.x == 0) index = gridDim.x * kWarpsPerBlock + atomicAdd(&pass.counters->segments_taken, 1);
    index = __shfl_sync(~0U, index, 0);
  }
}

}  // namespace

void launch_blend_backward(const Pass& pass, int multiprocessors, cudaStream_t stream) {
  blend_segments_backward<<<multiprocessors * kBlocksPerMultiprocessor, dim3(32, kWarpsPerBlock), 0,
                            stream>>>(pass);
}

}  // namespace msp::cuda
