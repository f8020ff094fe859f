#pragma once

#include <array>
#include <cuda/std/bit>

namespace msp::cuda {

// Of a struct of floats.
template <class Sums>
using FloatsOf = std::array<float, sizeof(Sums) / sizeof(float)>;

// The sum over the warp, in every lane.
template <class Sums>
__device__ Sums warp_sum(const Sums& own) {
  auto values = ::cuda::std::bit_cast<FloatsOf<Sums>>(own);
#pragma unroll
  for (float& value : values) {
#pragma unroll
    for (int apart = 16; apart > 0; apart /= 2) value += __shfl_xor_sync(~0U, value, apart);
  }
  return ::cuda::std::bit_cast<Sums>(values);
}

// Adds what the first lane of each warp has to `total`. Every thread of the block must call it.
template <int kThreads, class Sums>
__device__ void add_warps(const Sums& of_warp, Sums* total) {
  __shared__ FloatsOf<Sums> warps[kThreads / 32];
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = ::cuda::std::bit_cast<FloatsOf<Sums>>(of_warp);
  __syncthreads();
  if (threadIdx.x >= std::tuple_size_v<FloatsOf<Sums>>) return;
  float sum = 0;
  for (const FloatsOf<Sums>& warp : warps) sum += warp[threadIdx.x];
  atomicAdd(reinterpret_cast<float*>(total) + threadIdx.x, sum);
}

}  // namespace msp::cuda
