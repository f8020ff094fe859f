#pragma once

#include <cstdint>
#include <random>

namespace msp::synth {

// Unlike the standard distributions, this gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  // From `low` to below `high`.
  double between(double low, double high) { return low + (high - low) * (double(engine_() >> 11) * 0x1p-53); }

  std::uint32_t bits() { return std::uint32_t(engine_()); }

  template <class Items>
  const typename Items::value_type& one_of(const Items& items) {
    return items[bits() % items.size()];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace msp::synth
