// The XXH64 hash with seed 0, here so that the reader needs no third library.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

namespace mscene {

static_assert(std::endian::native == std::endian::little);

// `bytes` hold at least the number.
template <class Number>
Number number_at(std::span<const std::uint8_t> bytes, std::size_t offset) {
  Number number;
  std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

inline std::uint64_t xxh64(std::span<const std::uint8_t> bytes) {
  using u64 = std::uint64_t;
  constexpr u64 kP1 = 0x9E3779B185EBCA87, kP2 = 0xC2B2AE3D27D4EB4F, kP3 = 0x165667B19E3779F9,
                kP4 = 0x85EBCA77C2B2AE63, kP5 = 0x27D4EB2F165667C5;
  const auto mix = [](u64 sum, u64 word) { return std::rotl(sum + word * kP2, 31) * kP1; };
  const std::size_t size = bytes.size();
  std::size_t at = 0;
  u64 hash = kP5;
  if (size >= 32) {
    std::array<u64, 4> lanes{kP1 + kP2, kP2, 0, 0 - kP1};
    for (; at < size / 32 * 32; at += 8)
      lanes[at / 8 % 4] = mix(lanes[at / 8 % 4], number_at<u64>(bytes, at));
    hash =
        std::rotl(lanes[0], 1) + std::rotl(lanes[1], 7) + std::rotl(lanes[2], 12) + std::rotl(lanes[3], 18);
    for (const u64 lane : lanes) hash = (hash ^ mix(0, lane)) * kP1 + kP4;
  }
  hash += size;
  for (; at + 8 <= size; at += 8) hash = std::rotl(hash ^ mix(0, number_at<u64>(bytes, at)), 27) * kP1 + kP4;
  for (; at + 4 <= size; at += 4)
    hash = std::rotl(hash ^ (number_at<std::uint32_t>(bytes, at) * kP1), 23) * kP2 + kP3;
  for (; at < size; ++at) hash = std::rotl(hash ^ (bytes[at] * kP5), 11) * kP1;
  hash = (hash ^ (hash >> 33)) * kP2;
  hash = (hash ^ (hash >> 29)) * kP3;
  return hash ^ (hash >> 32);
}

}  // namespace mscene
