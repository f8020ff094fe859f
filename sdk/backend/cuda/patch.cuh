// What the forward and backward blends share. In both, a warp takes an 8x8 patch of a tile, with two pixels
// for each lane, and warps never wait for each other.
#pragma once

#include "backend/cuda/launch.cuh"
#include "math/range.h"

namespace msp::cuda {

inline constexpr int kLanePixels = kPatchPixels / 32;
// Patch coordinates run from its centre, which keeps the backward pass's moments small.
inline constexpr float kPatchCentre = 0.5F * (kPatchSide - 1);

// Exponents are biased so that an alpha that is too faint to draw underflows, which the GPU flushes to 0.
// That takes the place of a comparison and a selection, each of which is twice as slow as a product.
inline constexpr double kExponentBias = -126 - kMinLog2Alpha;

__device__ inline float alpha_of_biased(float exponent) {
  // 2 to the power of -kExponentBias.
  constexpr auto kUnbias = float(0x1p126 / 255);
  float power = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  return power * kUnbias;
}

// Splats are fetched a batch at a time, one by each lane.
inline constexpr int kBatchSize = 32;

// A splat's shape in patch coordinates: t = a x + b y + t0 and s = c y + s0.
struct PatchShape {
  float a, b, c, t0, s0;
  float du, dv;  // From its centre to the patch's.
};

// A batch in shared memory, as every lane reads it. What is the same along a row of pixels is worked out
// once, by the lane that fetched the splat.
struct StagedBatch {
  struct alignas(8) InRow {
    float t;     // At x = 0.
    float peak;  // The biased exponent where t is 0.
  };
  struct alignas(16) PairInRow {
    InRow splats[2];
  };
  struct alignas(16) Everywhere {
    float a;
    Vec3f colour;  // Less the background. A plane is about the patch's centre.
  };

  // The extra pair keeps rows out of each other's banks.
  PairInRow rows[kPatchSide][kBatchSize / 2 + 1];
  Everywhere splats[kBatchSize];
};

// One lane's share of a patch. Its second pixel lies to the right of its first.
struct Patch {
  int left, top;
  std::array<float, kLanePixels> transmittance{};

  static __device__ int column() { return int(threadIdx.x % (kPatchSide / kLanePixels) * kLanePixels); }
  static __device__ int row() { return int(threadIdx.x / (kPatchSide / kLanePixels)); }

  __device__ bool holds(int pixel, ImageSize size) const {
    return left + column() + pixel < int(size.width) && top + row() < int(size.height);
  }
  __device__ std::uint32_t index(int pixel, ImageSize size) const {
    return (top + row()) * size.width + left + column() + pixel;
  }

  // Of a pixel's centre, in patch coordinates.
  static __device__ float x_of(int pixel) { return float(column() + pixel) - kPatchCentre; }
  static __device__ float y() { return float(row()) - kPatchCentre; }

  // With a range of 0 where there is no ray.
  __device__ RangeTarget<float> target(const Pass& pass, int pixel) const {
    const Vec3f aim = holds(pixel, pass.size) ? pass.colour_gradients[index(pixel, pass.size)] : Vec3f{};
    return {aim.x, aim.y + x_of(pixel), aim.z + y()};
  }

  // Puts this lane's splat in the batch, or one that draws nothing in its place.
  template <bool kOfPlanes>
  __device__ PatchShape stage(const Record& record, bool has_splat, const Vec3f& background,
                              StagedBatch& batch) const {
    const Footprint<float> f = has_splat ? record.shape.footprint : Footprint<float>{.log2_opacity = -1000};
    const float dx = float(left) + (kPatchCentre + 0.5F) - f.u, dy = float(top) + (kPatchCentre + 0.5F) - f.v;
    const PatchShape shape{f.a, f.b, f.c, f.a * dx + f.b * dy, f.c * dy, dx, dy};
    const float biased_opacity = f.log2_opacity + float(kExponentBias);
#pragma unroll
    for (int line = 0; line < kPatchSide; ++line) {
      const float down = float(line) - kPatchCentre, s = shape.c * down + shape.s0;
      batch.rows[line][threadIdx.x / 2].splats[threadIdx.x % 2] = {shape.b * down + shape.t0,
                                                                   biased_opacity - s * s};
    }
    const Vec3f& colour = record.shading.colour;
    batch.splats[threadIdx.x] = {
        f.a, !has_splat ? Vec3f{} : (kOfPlanes ? shifted_plane(colour, dx, dy) : colour - background)};
    return shape;
  }

  // Adds `Count` splats of the batch from an even place, and calls use(place among them, colour, layers).
  template <int Count, class Use>
  __device__ void add(const StagedBatch& batch, int first, const Use& use) {
    const float x = x_of(0);
    const StagedBatch::PairInRow* pairs = &batch.rows[row()][std::uint32_t(first) / 2];
#pragma unroll
    for (int member = 0; member < Count; member += 2) {
      const StagedBatch::PairInRow pair = pairs[member / 2];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const StagedBatch::Everywhere splat = batch.splats[first + member + i];
        const auto layer = [&](int pixel) {
          const float t = splat.a * (x + float(pixel)) + pair.splats[i].t;
          return add_layer(alpha_of_biased(pair.splats[i].peak - t * t), transmittance[pixel]);
        };
        use(member + i, splat.colour, std::array{layer(0), layer(1)});
      }
    }
  }
};

}  // namespace msp::cuda
