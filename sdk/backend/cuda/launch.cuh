// From Hopper on, a kernel of a pass is set up while the one before it ends, which closes the gap between
// them.
#pragma once

#include "backend/cuda/kernels.h"
#include "backend/cuda/runtime.h"

#define MSP_OVERLAPPING_ARCH 900
// What a kernel may ask to have on each multiprocessor at once. Turing has room for fewer than later GPUs.
#if __CUDA_ARCH__ >= 800
#define MSP_MOST_RESIDENT_THREADS 1536
#else
#define MSP_MOST_RESIDENT_THREADS 1024
#endif

namespace msp::cuda {

// Every kernel that launch() starts must call this before it touches global memory. Nor may it use __ldg() or
// __restrict__ on what earlier kernels write: they promise that nothing does while it lives.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= MSP_OVERLAPPING_ARCH
  cudaGridDependencySynchronize();
#endif
}

// An error is left for cudaGetLastError().
template <class Kernel, class... Arguments>
void launch(const Target& target, Kernel* kernel, dim3 blocks, dim3 threads, const Arguments&... arguments) {
  cudaLaunchAttribute overlap{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = blocks,
                                  .blockDim = threads,
                                  .stream = target.stream,
                                  .attrs = &overlap,
                                  .numAttrs = target.overlaps_launches ? 1U : 0U};
  cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace msp::cuda
