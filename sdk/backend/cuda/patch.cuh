// What the forward and backward blends share. In both, a warp takes an 8x8 patch of a tile, with two pixels
// for each lane, and warps never wait for each other.
#pragma once

#include "backend/cuda/kernels.h"

namespace msp::cuda {

inline constexpr int kLanePixels = kPatchPixels / 32;
inline constexpr int kWarpsPerBlock = kPatchesPerTile;
// Patch coordinates run from its centre, which keeps the backward pass's moments small.
inline constexpr float kPatchCentre = 0.5F * (kPatchSide - 1);

// A splat in patch coordinates: t = a x + b y + t0 and s = c y + s0. By default, one that draws nothing.
struct alignas(16) Staged {
  float a = 0, b = 0, c = 0, t0 = 0;
  float s0 = 0, log2_opacity = -100;
  Vec3f colour;  // Less the background.
  float depth = 0;
  std::uint32_t record = 0;
};

// One lane's share of a patch. Its second pixel lies to the right of its first.
struct Patch {
  int left, top;
  std::array<float, kLanePixels> transmittance{};

  static __device__ int column() { return int(threadIdx.x) % (kPatchSide / kLanePixels) * kLanePixels; }
  static __device__ int row() { return int(threadIdx.x) / (kPatchSide / kLanePixels); }

  __device__ bool holds(int pixel, ImageSize size) const {
    return left + column() + pixel < int(size.width) && top + row() < int(size.height);
  }
  __device__ std::uint32_t index(int pixel, ImageSize size) const {
    return (top + row()) * size.width + left + column() + pixel;
  }

  __device__ Staged stage(const Record& record, std::uint32_t record_index, const Vec3f& background) const {
    const Footprint<float>& f = record.shape.footprint;
    const float dx = float(left) + (kPatchCentre + 0.5F) - f.u, dy = float(top) + (kPatchCentre + 0.5F) - f.v;
    return {f.a,
            f.b,
            f.c,
            f.a * dx + f.b * dy,
            f.c * dy,
            f.log2_opacity,
            record.shading.colour - background,
            f.depth,
            record_index};
  }

  __device__ std::array<Layer<float>, kLanePixels> add(const Staged& splat) {
    const float x = float(column()) - kPatchCentre, y = float(row()) - kPatchCentre;
    const float s = splat.c * y + splat.s0, peak = splat.log2_opacity - s * s;
    const float t = splat.a * x + (splat.b * y + splat.t0), next_t = t + splat.a;
    return {add_layer(peak - t * t, transmittance[0]), add_layer(peak - next_t * next_t, transmittance[1])};
  }
};

}  // namespace msp::cuda
