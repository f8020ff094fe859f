// How a compressed PLY stores a splat: four words, as shares of the ranges of its chunk.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "scene/page.h"

namespace msp::ply {

inline constexpr std::size_t kChunkSplats = 256;

// Other readers need the properties in these orders.
inline constexpr std::array<std::string_view, 18> kChunkProperties{
    "min_x",       "min_y",       "min_z",       "max_x",       "max_y",       "max_z",
    "min_scale_x", "min_scale_y", "min_scale_z", "max_scale_x", "max_scale_y", "max_scale_z",
    "min_r",       "min_g",       "min_b",       "max_r",       "max_g",       "max_b"};
inline constexpr std::array<std::string_view, 4> kPackedProperties{"packed_position", "packed_rotation",
                                                                   "packed_scale", "packed_color"};

struct Range {
  Vec3f min, max;
};

struct Chunk {
  Range position, log_scale, colour;
};
static_assert(sizeof(Chunk) == kChunkProperties.size() * sizeof(float));

struct Packed {
  std::uint32_t position, rotation, log_scale, colour;
};

// There must be some.
Chunk chunk_of(std::span<const Splat> splats);
// These leave out the SH above degree 0.
Packed pack(const Splat& splat, const Chunk& chunk);
Splat unpack(const Packed& packed, const Chunk& chunk);
Vec3d unpack_position(const Packed& packed, const Chunk& chunk);

// Rounds up or down so that the mean is kept, as `dither` runs from 0 to 1. No code stands for 0, and most
// trained coefficients are far smaller than a step: the nearest code would tint whole surfaces.
std::uint8_t pack_sh(float coefficient, double dither);
double unpack_sh(double code);

}  // namespace msp::ply
