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

 private:
  std::mt19937_64 engine_;
};

}  // namespace msp::synth
