#pragma once

#include <xxhash.h>

#include <array>
#include <cstdint>
#include <random>

namespace msp {

enum class RandomUse : std::uint8_t {
  view_order,
  seed_choice,
  seed_depth,
  background,
  region_sample,
  lidar_sample
};

// A generator that depends only on its arguments, so a checkpoint needs no random state. Steps call this, and
// std::seed_seq would allocate.
inline std::mt19937_64 make_random(std::uint64_t seed, RandomUse use, std::uint64_t index) {
  const std::array words{seed, std::uint64_t(use), index};
  return std::mt19937_64(XXH3_64bits(words.data(), sizeof(words)));
}

}  // namespace msp
