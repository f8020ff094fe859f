#pragma once

#include <cstddef>
#include <span>

namespace msp {

// Starts bringing the values into the processor's second-level cache.
template <class T>
[[gnu::always_inline]] inline void prefetch(std::span<T> values) {
  constexpr std::size_t kCacheLine = 64;
  const std::span bytes = std::as_bytes(values);
  for (std::size_t at = 0; at < bytes.size(); at += kCacheLine) __builtin_prefetch(&bytes[at], 0, 2);
}

}  // namespace msp
