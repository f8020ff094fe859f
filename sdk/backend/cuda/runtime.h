// Owners for what the CUDA runtime hands out.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

namespace msp::cuda {

// Throws unless the call succeeded. `doing` completes "while ...".
void check(cudaError_t result, const char* doing);

// Makes a GPU current on this thread, and gives the host its own back afterwards.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal);
  ~CurrentDevice();
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;

 private:
  int ordinal_, previous_;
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
Stream make_stream();
Event make_event();

// The stream that all of a back end's kernels run on, and the count of the memory that they use.
struct Queue {
  Stream stream = make_stream();
  std::uint64_t bytes = 0, peak_bytes = 0;

  void wait() const { check(cudaStreamSynchronize(stream.get()), "running kernels"); }
  // Pageable host memory may be reused once this returns, if it is the source.
  void copy(void* to, const void* from, std::size_t size) const {
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream.get()), "copying memory");
  }
  void zero(void* memory, std::size_t size) const {
    check(cudaMemsetAsync(memory, 0, size, stream.get()), "clearing memory");
  }
};

using DeviceMemory = std::unique_ptr<void, Destroyer<cudaFree>>;
using PinnedMemory = std::unique_ptr<void, Destroyer<cudaFreeHost>>;
// Filled with zeros.
DeviceMemory allocate_device(Queue& queue, std::size_t bytes);
// Kernels can address it too.
PinnedMemory allocate_pinned(std::size_t bytes);

// An array on the device that only grows. Growing waits for the queue, so it has no place in a steady step.
template <class T>
class DeviceArray {
 public:
  T* data() const { return static_cast<T*>(memory_.get()); }
  std::size_t size() const { return size_; }

  // Keeps what the array holds.
  void extend(Queue& queue, std::size_t size) {
    if (size <= size_) return;
    DeviceMemory larger = allocate_device(queue, size * sizeof(T));
    if (size_ > 0) queue.copy(larger.get(), data(), size_ * sizeof(T));
    release(queue);
    memory_ = std::move(larger);
    size_ = size;
  }

  // If it has to grow, it holds zeros afterwards, and has room to spare.
  void fit(Queue& queue, std::size_t size) {
    if (size <= size_) return;
    const std::size_t roomy = std::max(size, size_ + size_ / 2);
    release(queue);
    extend(queue, roomy);
  }

 private:
  void release(Queue& queue) {
    queue.wait();
    memory_.reset();
    queue.bytes -= size_ * sizeof(T);
    size_ = 0;
  }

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
    const std::size_t roomy = std::max(size, 2 * size_);
    memory_ = allocate_pinned(roomy * sizeof(T));
    size_ = roomy;
  }

 private:
  PinnedMemory memory_;
  std::size_t size_ = 0;
};

}  // namespace msp::cuda
