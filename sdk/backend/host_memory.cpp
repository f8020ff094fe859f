#include "backend/host_memory.h"

#include <sys/mman.h>

#include "core/error.h"

namespace msp {

void Unmapper::operator()(std::byte* memory) const { ::munmap(memory, bytes); }

HostMemory map_host_memory(std::size_t bytes) {
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    fail(Status::memory, "cannot allocate {} MiB more of host memory: set a lower budget", bytes >> 20);
  }
  ::madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), {bytes}};
}

}  // namespace msp
