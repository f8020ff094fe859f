#pragma once

#include <cstdint>

namespace msp::cuda {

// The first index below `count` for which `is_after` holds, or `count`.
template <class Predicate>
__device__ std::uint32_t first_where(std::uint32_t count, const Predicate& is_after) {
  std::uint32_t low = 0, high = count;
  while (low < high) {
    const std::uint32_t middle = (low + high) / 2;
    if (is_after(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace msp::cuda
