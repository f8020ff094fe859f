#include "backend/cuda/runtime.h"

#include <cuda.h>

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/kernels.h"
#include "core/error.h"

namespace msp::cuda {
namespace {

// Null where there is no driver. Linking to it would keep the library from loading there.
template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned kAsOfCuda12 = 12000;
  void* address = nullptr;
  cudaGetDriverEntryPointByVersion(name, &address, kAsOfCuda12, cudaEnableDefault);
  return reinterpret_cast<Function*>(address);
}

}  // namespace

void check(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return;
  // Or a later launch would report this error as its own.
  cudaGetLastError();
  fail(result == cudaErrorMemoryAllocation ? Status::memory : Status::device, "CUDA failed while {}: {}",
       doing, cudaGetErrorString(result));
}

CurrentDevice::CurrentDevice(int ordinal) : CurrentDevice(ordinal, std::nothrow) {
  check(result_, "selecting the GPU");
}

CurrentDevice::CurrentDevice(int ordinal, std::nothrow_t /*unused*/) noexcept {
  static auto* const get = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  if (get != nullptr) get(&previous_);
  result_ = cudaSetDevice(ordinal);
}

CurrentDevice::~CurrentDevice() {
  static auto* const set = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  if (set != nullptr) set(previous_);
}

Stream make_stream(Urgency urgency) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgency == Urgency::high ? -1 : 0),
        "creating a stream");
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return Event(event);
}

MemoryState memory_state() {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "querying the GPU");
  return {free, std::min<std::uint64_t>(total - free, kDriverBytes)};
}

std::uint64_t available_bytes(const Device& device) {
  const CurrentDevice current(device.ordinal);
  const MemoryState memory = memory_state();
  return memory.free_bytes + memory.driver_bytes;
}

void make_current(const Device& device) {
  if (device.kind == DeviceKind::cuda) check(cudaSetDevice(device.ordinal), "selecting the GPU");
}

DeviceMemory allocate_device(Queue& queue, std::size_t bytes) {
  void* address = nullptr;
  check(cudaMalloc(&address, bytes),
        fmt::format("allocating {} MiB of GPU memory on top of {} MiB", bytes >> 20, queue.bytes >> 20)
            .c_str());
  DeviceMemory memory(address);
  queue.bytes += bytes;
  queue.peak_bytes = std::max(queue.peak_bytes, queue.bytes);
  return memory;
}

PinnedMemory allocate_pinned(std::size_t bytes) {
  void* address = nullptr;
  check(cudaHostAlloc(&address, bytes, cudaHostAllocMapped), "pinning host memory");
  return PinnedMemory(address);
}

DeviceSearch find_devices() {
  int count = 0, driver_version = 0;
  if (cudaDriverGetVersion(&driver_version) != cudaSuccess || driver_version == 0) {
    return {{}, "no NVIDIA driver is installed"};
  }
  if (const cudaError_t result = cudaGetDeviceCount(&count); result != cudaSuccess) {
    cudaGetLastError();
    return {{}, fmt::format("no GPU can be used ({})", cudaGetErrorString(result))};
  }
  DeviceSearch search{{}, "there is no NVIDIA GPU"};
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "listing the GPUs");
    const std::string name = properties.name;
    if (10 * (10 * properties.major + properties.minor) < oldest_architecture()) {
      search.why_none = fmt::format("the {} is older than this build supports", name);
      continue;
    }
    search.devices.push_back(
        {DeviceKind::cuda, ordinal, fmt::format("cuda:{}", ordinal), name, properties.totalGlobalMem});
  }
  return search;
}

}  // namespace msp::cuda
