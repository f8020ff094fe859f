// Owners for what the CUDA runtime hands out.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

struct CUctx_st;

namespace msp::cuda {

// Throws unless the call succeeded. `doing` completes "while ...".
void check(cudaError_t result, const char* doing);

// Makes a GPU current on this thread, and gives the host its own context back afterwards, or none. Going back
// by cudaSetDevice() would open a context on the first GPU, and take its memory.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal);
  // For destructors, which carry on when the GPU is lost.
  CurrentDevice(int ordinal, std::nothrow_t) noexcept;
  ~CurrentDevice();
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;

 private:
  CUctx_st* previous_ = nullptr;
  cudaError_t result_;
};

template <auto Destroy>
struct Destroyer {
  template <class T>
  void operator()(T* handle) const {
    Destroy(handle);
  }
};

using Stream = std::unique_ptr<CUstream_st, Destroyer<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>>;
// A stream of high urgency gets its blocks onto the GPU ahead of others.
enum class Urgency : bool { usual, high };
Stream make_stream(Urgency urgency = Urgency::usual);
Event make_event();

// The most that the driver is taken to hold on a GPU for a process: its context, code and stacks.
inline constexpr std::uint64_t kDriverBytes = std::uint64_t{640} << 20;
// Of the current GPU. What the driver holds is all that is in use there, up to kDriverBytes.
struct MemoryState {
  std::uint64_t free_bytes = 0, driver_bytes = 0;
};
MemoryState memory_state();

// The stream that a back end's passes run on, and the count of its memory.
struct Queue {
  Stream stream = make_stream();
  std::uint64_t bytes = 0, peak_bytes = 0;

  void wait() const { check(cudaStreamSynchronize(stream.get()), "running kernels"); }
  void zero(void* memory, std::size_t size) const {
    check(cudaMemsetAsync(memory, 0, size, stream.get()), "clearing memory");
  }
};

using DeviceMemory = std::unique_ptr<void, Destroyer<cudaFree>>;
using PinnedMemory = std::unique_ptr<void, Destroyer<cudaFreeHost>>;
DeviceMemory allocate_device(Queue& queue, std::size_t bytes);
// Kernels can address it too.
PinnedMemory allocate_pinned(std::size_t bytes);

// An array on the device that only grows. Growing waits for the queue, so it has no place in a steady step.
template <class T>
class DeviceArray {
 public:
  T* data() const { return static_cast<T*>(memory_.get()); }

  // If it has to grow, it holds zeros afterwards, and has room to spare, up to `limit`.
  void fit(Queue& queue, std::size_t size, std::size_t limit) {
    if (size <= size_) return;
    const std::size_t roomy = std::max(size, std::min(size + size / 4, limit));
    queue.wait();
    memory_.reset();
    queue.bytes -= std::exchange(size_, 0) * sizeof(T);
    memory_ = allocate_device(queue, roomy * sizeof(T));
    size_ = roomy;
    // Waiting, since another stream may be the next to write.
    queue.zero(data(), size_ * sizeof(T));
    queue.wait();
  }

 private:
  DeviceMemory memory_;
  std::size_t size_ = 0;
};

template <class T>
class PinnedArray {
 public:
  T* data() const { return static_cast<T*>(memory_.get()); }

  // If it has to grow, what it held is lost. Nothing may be using it.
  void fit(std::size_t size) {
    if (size <= size_) return;
    const std::size_t roomy = size + size / 4;
    memory_ = allocate_pinned(roomy * sizeof(T));
    size_ = roomy;
  }

 private:
  PinnedMemory memory_;
  std::size_t size_ = 0;
};

}  // namespace msp::cuda
