#include "interchange/ply/packing.h"

#include "interchange/values.h"

namespace msp::ply {
namespace {

// The bits of three fields that run from the top of a word.
using Fields = std::array<int, 3>;
constexpr Fields kVectorFields{11, 10, 11}, kColourFields{8, 8, 8};
constexpr int kRotationBits = 10;
constexpr double kLargestLogScale = 20;
constexpr double kLargestSh = 4;

constexpr std::uint32_t most_of(int bits) { return (1U << bits) - 1; }

std::uint32_t pack_fields(const Vec3d& value, const Range& range, const Fields& fields) {
  std::uint32_t word = 0;
  for (int axis = 0, shift = 32; axis < 3; ++axis) {
    const std::uint32_t most = most_of(fields[axis]);
    const double size = double{range.max[axis]} - range.min[axis];
    shift -= fields[axis];
    if (size > 0) word |= nearest_code((value[axis] - range.min[axis]) / size * most, most) << shift;
  }
  return word;
}

Vec3d unpack_fields(std::uint32_t word, const Range& range, const Fields& fields) {
  Vec3d value;
  for (int axis = 0, shift = 32; axis < 3; ++axis) {
    const std::uint32_t most = most_of(fields[axis]);
    shift -= fields[axis];
    value[axis] =
        range.min[axis] + (double{range.max[axis]} - range.min[axis]) * (word >> shift & most) / most;
  }
  return value;
}

Vec3d colour_of(const Splat& splat) {
  return {base_colour(splat.sh[0].x), base_colour(splat.sh[0].y), base_colour(splat.sh[0].z)};
}

Range range_of(const Box& box) { return {cast<float>(box.min), cast<float>(box.max)}; }

}  // namespace

Chunk chunk_of(std::span<const Splat> splats) {
  const Vec3d largest{kLargestLogScale, kLargestLogScale, kLargestLogScale};
  Box position, log_scale, colour;
  for (const Splat& splat : splats) {
    position.include(splat.position);
    log_scale.include(min(max(cast<double>(splat.log_scale), largest * -1.0), largest));
    colour.include(colour_of(splat));
  }
  return {range_of(position), range_of(log_scale), range_of(colour)};
}

Packed pack(const Splat& splat, const Chunk& chunk) {
  const SmallestThree three = smallest_three(unit_quaternion(splat.rotation));
  std::uint32_t rotation = three.largest;
  for (const double part : three.others)
    rotation = rotation << kRotationBits | signed_code(part, most_of(kRotationBits));
  return {pack_fields(splat.position, chunk.position, kVectorFields), rotation,
          pack_fields(cast<double>(splat.log_scale), chunk.log_scale, kVectorFields),
          pack_fields(colour_of(splat), chunk.colour, kColourFields) |
              nearest_code(255 * opacity_of(splat.opacity), 255)};
}

Splat unpack(const Packed& packed, const Chunk& chunk) {
  constexpr std::uint32_t kMost = most_of(kRotationBits);
  SmallestThree three{packed.rotation >> 3 * kRotationBits};
  for (int i = 0; i < 3; ++i)
    three.others[i] = signed_value(packed.rotation >> (2 - i) * kRotationBits & kMost, kMost);
  const auto [w, x, y, z] = all_four(three);
  const Vec3d colour = unpack_fields(packed.colour, chunk.colour, kColourFields);
  return {unpack_position(packed, chunk),
          cast<float>(unpack_fields(packed.log_scale, chunk.log_scale, kVectorFields)),
          logit_of((packed.colour & 255) / 255.0),
          {w, x, y, z},
          {{{base_coefficient(colour.x), base_coefficient(colour.y), base_coefficient(colour.z)}}}};
}

Vec3d unpack_position(const Packed& packed, const Chunk& chunk) {
  return unpack_fields(packed.position, chunk.position, kVectorFields);
}

std::uint8_t pack_sh(float coefficient, double dither) {
  return std::uint8_t(std::clamp(128 * (coefficient / kLargestSh + 1) + dither - 0.5, 0.0, 255.0));
}

double unpack_sh(double code) {
  if (code == 0) return -kLargestSh;
  return code == 255 ? kLargestSh : kLargestSh * ((code + 0.5) / 128 - 1);
}

}  // namespace msp::ply
