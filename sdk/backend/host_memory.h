#pragma once

#include <cstddef>
#include <memory>

namespace msp {

struct Unmapper {
  std::size_t bytes = 0;
  void operator()(std::byte* memory) const;
};
using HostMemory = std::unique_ptr<std::byte, Unmapper>;

// Straight from the system, in huge pages where it has them: those are many times quicker to fault in and
// pin.
HostMemory map_host_memory(std::size_t bytes);

}  // namespace msp
