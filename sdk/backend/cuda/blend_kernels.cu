// Blending. A block takes a tile, and each of its warps an 8x8 patch with two pixels for each lane. Warps
// never wait for each other: each walks the tile's list itself, and keeps only the splats that touch its
// patch.
#include <cub/util_type.cuh>

#include "backend/cuda/kernels.h"

namespace msp::cuda {
namespace {

constexpr int kPatchSide = 8, kWarps = 4, kLanePixels = 2;
// Patch coordinates run from its centre, which keeps the backward pass's moments small.
constexpr float kPatchCentre = 0.5F * (kPatchSide - 1);

// A splat in patch coordinates: t = a x + b y + t0 and s = c y + s0.
struct alignas(16) Staged {
  float a = 0, b = 0, c = 0, t0 = 0;
  float s0 = 0, log2_opacity = -100;
  Vec3f colour;  // Less the background.
  float depth = 0;
  std::uint32_t record = 0;
};

struct Patch {
  int left, top;
  int lane;
  float x, y;  // Of the lane's first pixel, in patch coordinates. The second lies to its right.
  std::array<float, kLanePixels> transmittance;

  __device__ Patch(const TileList& list, ImageSize size)
      : left(int(list.column * kTileSide + threadIdx.y % 2 * kPatchSide)),
        top(int(list.row * kTileSide + threadIdx.y / 2 * kPatchSide)),
        lane(int(threadIdx.x)),
        x(float(column()) - kPatchCentre),
        y(float(row()) - kPatchCentre),
        transmittance{holds(0, size) ? 1.0F : 0.0F, holds(1, size) ? 1.0F : 0.0F} {}

  __device__ int column() const { return lane % (kPatchSide / kLanePixels) * kLanePixels; }
  __device__ int row() const { return lane / (kPatchSide / kLanePixels); }
  __device__ bool holds(int pixel, ImageSize size) const {
    return left + column() + pixel < int(size.width) && top + row() < int(size.height);
  }
  __device__ std::uint32_t index(int pixel, ImageSize size) const {
    return (top + row()) * size.width + left + column() + pixel;
  }
  __device__ bool ended() const { return __all_sync(~0U, transmittance[0] + transmittance[1] == 0) != 0; }

  __device__ Staged stage(const Record& record, std::uint32_t index, const Vec3f& background) const {
    const Footprint<float>& f = record.shape.footprint;
    const float dx = float(left) + (kPatchCentre + 0.5F) - f.u, dy = float(top) + (kPatchCentre + 0.5F) - f.v;
    return {
        f.a,     f.b,  f.c, f.a * dx + f.b * dy, f.c * dy, f.log2_opacity, record.shading.colour - background,
        f.depth, index};
  }

  __device__ std::array<Layer<float>, kLanePixels> add(const Staged& splat) {
    const float s = splat.c * y + splat.s0, peak = splat.log2_opacity - s * s;
    const float t = splat.a * x + (splat.b * y + splat.t0), next_t = t + splat.a;
    return {add_layer(peak - t * t, transmittance[0]), add_layer(peak - next_t * next_t, transmittance[1])};
  }
};

// A warp's queue of splats that touch its patch.
template <int GroupSize>
using Ring = Staged[32 + GroupSize];

// Calls blend(group) for GroupSize splats at a time, front to back, until every pixel has ended. The last
// group is filled up with splats that draw nothing.
template <int GroupSize, class Blend>
__device__ void walk(const Pass& pass, const TileList& list, const Patch& patch, Ring<GroupSize>& ring,
                     const Blend& blend) {
  constexpr int kRingSize = 32 + GroupSize;
  if (list.count == 0 || patch.ended()) return;
  // Indices are fetched two batches ahead and records one, which hides both latencies behind the blending.
  const auto index_at = [&](std::uint32_t place) {
    return pass.sorted_records[list.first + ::min(place, list.count - 1)];
  };
  std::uint32_t index = index_at(patch.lane), next_index = index_at(patch.lane + 32);
  Record record = pass.records[index];
  int head = 0, queued = 0;
  for (std::uint32_t first = 0; first < list.count; first += 32) {
    const bool wanted =
        first + patch.lane < list.count && touches(record.shape.footprint, patch.left, patch.top, kPatchSide);
    const std::uint32_t votes = __ballot_sync(~0U, wanted);
    if (wanted)
      ring[(head + queued + __popc(votes & ((1U << patch.lane) - 1))) % kRingSize] =
          patch.stage(record, index, pass.background);
    queued += __popc(votes);
    index = next_index;
    record = pass.records[index];
    next_index = index_at(first + patch.lane + 64);
    if (first + 32 >= list.count) {
      const int padding = -queued & (GroupSize - 1);
      if (patch.lane < padding) ring[(head + queued + patch.lane) % kRingSize] = {};
      queued += padding;
    }
    __syncwarp();
#pragma unroll 1
    for (; queued >= GroupSize; queued -= GroupSize) {
      blend(&ring[head]);
      head = head + GroupSize == kRingSize ? 0 : head + GroupSize;
      if (patch.ended()) return;
    }
    __syncwarp();
  }
}

template <Purpose kPurpose>
__global__ void __launch_bounds__(32 * kWarps) blend_tiles(const Pass pass) {
  constexpr int kGroupSize = 8;
  __shared__ cub::Uninitialized<Ring<kGroupSize>> rings[kWarps];
  const TileList list = pass.tile_lists[blockIdx.x];
  Patch patch(list, pass.size);
  std::array<Vec3f, kLanePixels> colour{pass.background, pass.background};
  std::array<float, kLanePixels> alpha{}, depth{};
  walk<kGroupSize>(pass, list, patch, rings[threadIdx.y].Alias(), [&](const Staged* group) {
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

// The backward pass takes each group in two phases. First lanes are pixels, as in the forward pass, and write
// two numbers for each splat and pixel to a table. Then lanes are splats, a few to each, and sum along the
// table's rows. That replaces a warp-wide reduction of every sum for every splat.
#ifndef MSP_GROUP
#define MSP_GROUP 8
#endif
constexpr int kBackwardGroupSize = MSP_GROUP;

struct BackwardMemory {
  Ring<kBackwardGroupSize> ring;
  // g and the blend weight at a lane's two pixels. The extra column keeps rows out of each other's banks.
  float4 table[kBackwardGroupSize][32 + 1];
  float4 pixel_gradients[32 * kLanePixels];  // By R, G and B, then the pixel's loss.
};

// Sums of g times 1, x, y, x^2, x y and y^2 in patch coordinates; then of the blend weight times the pixel's
// gradient by R, G and B, times 1, and times its loss.
enum Sum : std::uint8_t {
  kG,
  kX,
  kY,
  kXX,
  kXY,
  kYY,
  kRed,
  kGreen,
  kBlue,
  kWeight,
  kError,
  kTension,
  kSumCount
};
using Sums = std::array<float, kSumCount>;

__device__ Sums sum_over_patch(const BackwardMemory& memory, int member, int part) {
  constexpr int kCellsAcross = kPatchSide / kLanePixels, kRowsPerPart = kBackwardGroupSize / kCellsAcross;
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
      const float4 pixel = memory.pixel_gradients[row * kPatchSide + column];
      row_g += g;
      row_x += g * x;
      sums[kXX] += g * (x * x);
      sums[kRed] += weight * pixel.x;
      sums[kGreen] += weight * pixel.y;
      sums[kBlue] += weight * pixel.z;
      sums[kWeight] += weight;
      sums[kError] += weight * pixel.w;
      sums[kTension] += abs(g);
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
    for (int distance = kBackwardGroupSize; distance < 32; distance *= 2)
      sum += __shfl_xor_sync(~0U, sum, distance);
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
          sums[kError],
          sums[kTension]};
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

__global__ void __launch_bounds__(32 * kWarps) blend_tiles_backward(const Pass pass) {
  __shared__ cub::Uninitialized<BackwardMemory> memories[kWarps];
  BackwardMemory& memory = memories[threadIdx.y].Alias();
  const TileList list = pass.tile_lists[blockIdx.x];
  Patch patch(list, pass.size);
  std::array<Vec3f, kLanePixels> d_pixel{};
  std::array<float, kLanePixels> behind{};
#pragma unroll
  for (int pixel = 0; pixel < kLanePixels; ++pixel) {
    float4 gradient{};
    if (patch.holds(pixel, pass.size)) {
      const std::uint32_t index = patch.index(pixel, pass.size);
      const std::uint32_t plane = pass.size.width * pass.size.height;
      const ChannelLoss red = pass.losses[index], green = pass.losses[plane + index],
                        blue = pass.losses[2 * plane + index];
      gradient = {red.gradient, green.gradient, blue.gradient, red.loss + green.loss + blue.loss};
      d_pixel[pixel] = {gradient.x, gradient.y, gradient.z};
      behind[pixel] = dot(d_pixel[pixel], pass.colour[index] - pass.background);
    }
    memory.pixel_gradients[patch.lane * kLanePixels + pixel] = gradient;
  }

  walk<kBackwardGroupSize>(pass, list, patch, memory.ring, [&](const Staged* group) {
#pragma unroll
    for (int member = 0; member < kBackwardGroupSize; ++member) {
      const Staged splat = group[member];
      const auto [first, second] = patch.add(splat);
      memory.table[member][patch.lane] = {
          layer_backward(first, dot(splat.colour, d_pixel[0]), behind[0]), first.weight,
          layer_backward(second, dot(splat.colour, d_pixel[1]), behind[1]), second.weight};
    }
    __syncwarp();
    const int member = patch.lane % kBackwardGroupSize, part = patch.lane / kBackwardGroupSize;
    const Sums sums = sum_over_patch(memory, member, part);
    if (part == 0 && sums[kWeight] > 0) {
      const Staged splat = group[member];
      add_atomically(pass.gradients[splat.record], {to_splat_frame(sums, splat)});
    }
    __syncwarp();
  });
}

}  // namespace

void launch_blend(const Pass& pass, Purpose purpose, cudaStream_t stream) {
  const auto kernel =
      purpose == Purpose::rendering ? blend_tiles<Purpose::rendering> : blend_tiles<Purpose::training>;
  kernel<<<tile_count(pass.size), dim3(32, kWarps), 0, stream>>>(pass);
}

void launch_blend_backward(const Pass& pass, cudaStream_t stream) {
  blend_tiles_backward<<<tile_count(pass.size), dim3(32, kWarps), 0, stream>>>(pass);
}

}  // namespace msp::cuda
