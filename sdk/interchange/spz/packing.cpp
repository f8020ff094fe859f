#include "interchange/spz/packing.h"

#include <cstring>

#include "core/error.h"
#include "interchange/values.h"

namespace msp::spz {
namespace {

constexpr int kMostPosition = (1 << 23) - 1;
// What the reference library accepts.
constexpr int kLeastFractionBits = 4, kMostFractionBits = 23;
// A byte b means a base colour of (b / 255 - 0.5) / 0.15, and a higher coefficient of b / 128 - 1.
constexpr double kColourGain = 0.15;
constexpr double kShSteps = 128;
constexpr std::uint32_t kMostComponent = 511, kNegativeComponent = 512;

std::uint8_t nearest_byte(double value) { return std::uint8_t(nearest_code(value, 255)); }

// As the reference library does, this keeps 5 bits in degree 1 and 4 above it, which then compress well.
std::uint8_t pack_higher_sh(float value, int coefficient) {
  const std::uint32_t step = coefficient < sh_coefficients(1) ? 8 : 16;
  return std::uint8_t(std::min((nearest_code((value + 1.0) * kShSteps, 256) + step / 2) & ~(step - 1), 255U));
}

void pack_rotation(const Header& header, const Quat<float>& rotation, std::uint8_t* bytes) {
  const auto [w, x, y, z] = unit_quaternion(rotation);
  if (header.version < 3) {
    for (const double value : {x, y, z}) *bytes++ = nearest_byte(127.5 * (1 + (w < 0 ? -value : value)));
    return;
  }
  const SmallestThree three = smallest_three({x, y, z, w});
  std::uint32_t word = three.largest;
  for (const double value : three.others) {
    word = word << 10 | (value < 0 ? kNegativeComponent : 0) |
           nearest_code(abs(value) * kMostComponent, kMostComponent);
  }
  std::memcpy(bytes, &word, sizeof word);
}

Quat<float> unpack_rotation(const Header& header, const std::uint8_t* bytes) {
  if (header.version < 3) {
    Vec3f axis;
    for (int i = 0; i < 3; ++i) axis[i] = float(bytes[i] / 127.5 - 1);
    return {std::sqrt(max(1 - dot(axis, axis), 0.0F)), axis.x, axis.y, axis.z};
  }
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  SmallestThree three{word >> 30};
  for (int i = 2; i >= 0; --i, word >>= 10)
    three.others[i] =
        ((word & kNegativeComponent) != 0 ? -1.0 : 1.0) * (word & kMostComponent) / kMostComponent;
  const auto [x, y, z, w] = all_four(three);
  return {w, x, y, z};
}

double unpack_coordinate(const Header& header, const std::uint8_t* bytes, int axis) {
  if (header.version == 1) {
    const int half = bytes[2 * axis] | bytes[2 * axis + 1] << 8;
    const int exponent = half >> 10 & 31, fraction = half & 1023;
    if (exponent == 31) return NAN;
    const double size =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    return half >> 15 != 0 ? -size : size;
  }
  bytes += 3 * axis;
  return std::ldexp(std::int8_t(bytes[2]) * 65536 + bytes[1] * 256 + bytes[0], -header.fraction_bits);
}

void pack_position(const Header& header, const Splat& splat, std::uint8_t* bytes, Losses& losses) {
  const double steps = 1 << header.fraction_bits;
  Vec3d stored;
  for (int axis = 0; axis < 3; ++axis) {
    const double whole = std::round(splat.position[axis] * steps);
    if (abs(whole) > kMostPosition) fail(Status::corrupt, "a splat lies outside the scene's bounds");
    const auto code = std::int32_t(whole);
    std::memcpy(bytes + 3 * axis, &code, 3);
    stored[axis] = whole / steps;
  }
  losses.rounding.add(splat.position, stored, splat.log_scale);
  losses.misplaced += int(length(stored - splat.position) > std::exp(max_element(splat.log_scale)));
}

bool is_past(const Vec3f& values, double limit) { return max_element(max(values, values * -1.0F)) > limit; }

}  // namespace

std::uint8_t choose_fraction_bits(const Box& centres) {
  constexpr double kLeastStepsAcross = 1024;
  if (centres.empty()) return kUsualFractionBits;
  const double size = max_element(centres.size()), reach = max_element(max(centres.max, centres.min * -1.0));
  int bits = kUsualFractionBits;
  while (size > 0 && bits < kMostFractionBits && std::ldexp(size, bits) < kLeastStepsAcross) ++bits;
  while (bits >= kLeastFractionBits && !(std::ldexp(reach, bits) <= kMostPosition)) --bits;
  if (bits < kLeastFractionBits) {
    fail(Status::unsupported, "splats lie {:.0f} from the origin, and SPZ's positions end at {}", reach,
         kMostPosition >> kLeastFractionBits);
  }
  return std::uint8_t(bits);
}

void Losses::add(const Losses& other) {
  rounding.add(other.rounding);
  splats += other.splats;
  misplaced += other.misplaced;
  resized += other.resized;
  recoloured += other.recoloured;
}

void Losses::warn(const std::string& name, const Monitor& monitor) const {
  constexpr double kNoticeableShare = 0.01;
  rounding.warn(name, "SPZ keeps positions in 24 bits", monitor);
  if (resized > 0) {
    monitor.warn(fmt::format("{}: {} of {} splats change size, as SPZ holds sigmas from {:.2g} to {:.0f}",
                             name, resized, splats, std::exp(kLeastLogScale), std::exp(kMostLogScale)));
  }
  if (double(recoloured) > kNoticeableShare * double(splats)) {
    monitor.warn(fmt::format("{}: the colours of {} of {} splats are past SPZ's range, and are cut to it",
                             name, recoloured, splats));
  }
}

Arrays pack(const Header& header, std::span<const Splat> splats, Losses& losses) {
  Arrays arrays;
  for (int array = 0; array < kArrayCount; ++array) arrays[array].resize(splats.size() * header.width(array));
  for (std::size_t index = 0; index < splats.size(); ++index) {
    const Splat& splat = splats[index];
    const auto at = [&](Array array) { return arrays[array].data() + index * header.width(array); };
    pack_position(header, splat, at(kPositions), losses);
    *at(kOpacities) = nearest_byte(255 * opacity_of(splat.opacity));
    for (int i = 0; i < 3; ++i) {
      at(kColours)[i] = nearest_byte(255 * (0.5 + kColourGain * splat.sh[0][i]));
      at(kScales)[i] = nearest_byte((splat.log_scale[i] - kLeastLogScale) * kScaleSteps);
    }
    pack_rotation(header, splat.rotation, at(kRotations));
    bool is_recoloured = is_past(splat.sh[0], 0.5 / kColourGain);
    std::uint8_t* higher = at(kHigherSh);
    for (int k = 1; k < sh_coefficients(header.sh_degree); ++k) {
      for (int channel = 0; channel < 3; ++channel) *higher++ = pack_higher_sh(splat.sh[k][channel], k);
      is_recoloured = is_recoloured || is_past(splat.sh[k], 1);
    }
    // A flat splat's thin axis is raised too, which does not show.
    const double longest = max_element(splat.log_scale);
    losses.resized += int(longest < kLeastLogScale || longest > kMostLogScale);
    losses.recoloured += int(is_recoloured);
  }
  losses.splats += splats.size();
  return arrays;
}

Splat unpack(const Header& header, const Arrays& arrays, std::size_t index) {
  const auto at = [&](Array array) { return arrays[array].data() + index * header.width(array); };
  Splat splat{.opacity = logit_of(*at(kOpacities) / 255.0),
              .rotation = unpack_rotation(header, at(kRotations))};
  for (int i = 0; i < 3; ++i) {
    splat.position[i] = unpack_coordinate(header, at(kPositions), i);
    splat.sh[0][i] = float((at(kColours)[i] / 255.0 - 0.5) / kColourGain);
    splat.log_scale[i] = float(at(kScales)[i] / kScaleSteps + kLeastLogScale);
  }
  const std::uint8_t* higher = at(kHigherSh);
  for (int k = 1; k < sh_coefficients(std::min<int>(header.sh_degree, kMaxShDegree)); ++k) {
    for (int channel = 0; channel < 3; ++channel) splat.sh[k][channel] = float(*higher++ / kShSteps - 1);
  }
  return splat;
}

}  // namespace msp::spz
