// Sums over a patch's pixels, for 16 splats at once, as matrix products on the tensor cores. The terms are
// rounded to halves and added as floats. That moves each by at most 0.05%, or by 3e-8 if that is more.
//
// In a product, lane 4 r + q holds rows r and r + 8 of the left factor and of the result, which stand for
// splats 2 r and 2 r + 1, and column r of the right factor. A product takes one row of the patch, of which
// the lane has pixels 2 q and 2 q + 1. Of the result it has columns 2 q and 2 q + 1.
#pragma once

#include <cuda_fp16.h>

#include "backend/cuda/patch.cuh"

namespace msp::cuda {

inline constexpr int kSummedSplats = 16;

// With g as the loss's gradient by ln alpha, and x and y in patch coordinates.
struct alignas(16) PatchSums {
  float g, gx, gy, gxx, gxy, gyy;
  Vec3f colour;  // Of the blend weight times the pixel's gradient.
  float weight;
  float magnitude;  // Of |g|.
  float padding;
};

// The bits of two halves. Unlike __half2, an array of them is copied 16 bytes at a time.
using HalfPair = std::uint32_t;
inline constexpr HalfPair kUnsignedBits = 0x7FFF'7FFF;

__device__ inline HalfPair half_pair(float first, float second) {
  const __half2 pair = __floats2half2_rn(first, second);
  return reinterpret_cast<const HalfPair&>(pair);
}

// Of two splats, at one lane's two pixels.
struct alignas(16) Terms {
  HalfPair g[2], weight[2];
};
// For each two splats and each lane. The extra columns keep rows out of each other's banks.
using TermTable = Terms[kSummedSplats / 2][32 + 4];

// Holds the right factors.
class PatchSummer {
 public:
  __device__ PatchSummer() {
    const float x = float(Patch::column()) - kPatchCentre;
#pragma unroll
    for (int row = 0; row < kPatchSide; ++row) {
      const float y = float(row) - kPatchCentre;
      moments_[row] = half_pair(monomial(x, y), monomial(x + 1, y));
    }
  }

  // Takes the gradients of this lane's pixels, passing them through the table.
  __device__ void begin_patch(const std::array<Vec3f, kLanePixels>& gradients, TermTable& table) {
    auto& factors = reinterpret_cast<HalfPair(&)[3][32 + 4]>(table);
#pragma unroll
    for (int channel = 0; channel < 3; ++channel) {
      factors[channel][threadIdx.x] = half_pair(gradients[0][channel], gradients[1][channel]);
    }
    __syncwarp();
    const HalfPair weight_column = line() == 3 ? half_pair(1, 1) : 0;
#pragma unroll
    for (int row = 0; row < kPatchSide; ++row) {
      colours_[row] = line() < 3 ? factors[line()][4 * row + quarter()] : weight_column;
    }
    __syncwarp();
  }

  // Fills one of `sums` for each splat of the table.
  __device__ void sum(const TermTable& table, PatchSums* sums) const {
    const HalfPair magnitude_column = line() == 4 ? half_pair(1, 1) : 0;
    float4 moments{}, colours{}, magnitudes{};
#pragma unroll
    for (int row = 0; row < kPatchSide; ++row) {
      const Terms terms = table[line()][4 * row + quarter()];
      add_product(terms.g[0], terms.g[1], moments_[row], moments);
      add_product(terms.weight[0], terms.weight[1], colours_[row], colours);
      add_product(terms.g[0] & kUnsignedBits, terms.g[1] & kUnsignedBits, magnitude_column, magnitudes);
    }
    if (quarter() == 3) return;
    auto* even = reinterpret_cast<float2*>(sums + 2 * line());
    auto* odd = reinterpret_cast<float2*>(sums + 2 * line() + 1);
    even[quarter()] = {moments.x, moments.y};
    odd[quarter()] = {moments.z, moments.w};
    even[3 + quarter()] = {colours.x + magnitudes.x, colours.y};
    odd[3 + quarter()] = {colours.z + magnitudes.z, colours.w};
  }

 private:
  static __device__ int line() { return int(threadIdx.x / 4); }
  static __device__ int quarter() { return int(threadIdx.x % 4); }

  // This lane's, in the order of PatchSums. Halves hold them exactly.
  static __device__ float monomial(float x, float y) {
    const int n = line();
    return (n == 1 || n == 3 || n == 4 ? x : (n == 0 ? 1 : y)) * (n < 3 ? 1 : (n == 3 ? x : y));
  }

  static __device__ void add_product(HalfPair upper, HalfPair lower, HalfPair right, float4& sums) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
        : "r"(upper), "r"(lower), "r"(right));
  }

  std::array<HalfPair, kPatchSide> moments_, colours_;
};

}  // namespace msp::cuda
