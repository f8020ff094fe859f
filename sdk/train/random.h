#pragma once

#include <cstdint>
#include <random>

namespace msp {

enum class RandomUse : std::uint8_t { view_order, seed_choice, seed_depth, background, region_sample };

// A generator that depends only on its arguments, so a checkpoint needs no random state.
inline std::mt19937_64 make_random(std::uint64_t seed, RandomUse use, std::uint64_t index) {
  std::seed_seq words{seed, seed >> 32, std::uint64_t(use), index, index >> 32};
  return std::mt19937_64(words);
}

}  // namespace msp
