// Between a splat's values and the ways in which other formats store them.
#pragma once

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>

#include "math/quaternion.h"
#include "math/spherical_harmonics.h"

namespace msp {

// What stands in for infinities: opaque to a float's precision, and far thinner than anything that is drawn.
inline constexpr double kOpaqueLogit = 20;
inline constexpr double kFlatLogScale = -30;

inline double opacity_of(double logit) { return 1 / (1 + std::exp(-logit)); }

inline double finite_logit(double logit) {
  return std::isinf(logit) ? std::copysign(kOpaqueLogit, logit) : logit;
}

// Finite for any opacity but NaN.
inline float logit_of(double opacity) {
  const double held = std::clamp(opacity, 0.0, 1.0);
  return float(finite_logit(std::log(held / (1 - held))));
}

// Finite for a sigma of 0, and NaN for a negative one.
inline float log_scale_of(double sigma) { return float(sigma == 0 ? kFlatLogScale : std::log(sigma)); }

// Finite, however large.
inline Vec3f sigmas_of(const Vec3f& log_scale) {
  return min(Vec3f{std::exp(log_scale.x), std::exp(log_scale.y), std::exp(log_scale.z)},
             {FLT_MAX, FLT_MAX, FLT_MAX});
}

// Between the SH coefficient of degree 0 and the colour that it gives, where 1 is white.
inline double base_colour(float coefficient) { return sh::kOffset + sh::k0 * coefficient; }
inline float base_coefficient(double colour) { return float((colour - sh::kOffset) / sh::k0); }

// The nearest whole number from 0 to `most`. `value` is not NaN.
inline std::uint32_t nearest_code(double value, std::uint32_t most) {
  return std::uint32_t(std::lrint(std::clamp(value, 0.0, double(most))));
}

// Codes from 0 to `most`, for values from -1 to 1.
inline std::uint32_t signed_code(double value, std::uint32_t most) {
  return nearest_code((value + 1) * 0.5 * most, most);
}
inline double signed_value(std::uint32_t code, std::uint32_t most) { return 2.0 * code / most - 1; }

// In the order w x y z. One that is too short to normalise is drawn as no rotation, and becomes that.
inline std::array<double, 4> unit_quaternion(const Quat<float>& rotation) {
  const double w = rotation.w, x = rotation.x, y = rotation.y, z = rotation.z;
  const double norm = std::sqrt(w * w + x * x + y * y + z * z);
  if (norm < 1e-15) return {1, 0, 0, 0};
  return {w / norm, x / norm, y / norm, z / norm};
}

// A unit quaternion less its largest component, which is made positive. Any order of components will do.
struct SmallestThree {
  std::uint32_t largest = 0;       // Its index.
  std::array<double, 3> others{};  // In order, and times the root of 2, so from -1 to 1.
};

inline SmallestThree smallest_three(const std::array<double, 4>& unit) {
  const auto* largest = std::ranges::max_element(unit, {}, [](double value) { return std::abs(value); });
  SmallestThree three{std::uint32_t(largest - unit.begin())};
  const double factor = std::copysign(std::sqrt(2.0), *largest);
  for (std::uint32_t i = 0; i < 3; ++i) three.others[i] = unit[i < three.largest ? i : i + 1] * factor;
  return three;
}

inline std::array<float, 4> all_four(const SmallestThree& three) {
  std::array<float, 4> unit{};
  double rest = 1;
  for (std::uint32_t i = 0; i < 3; ++i) {
    const double value = three.others[i] * std::sqrt(0.5);
    unit[i < three.largest ? i : i + 1] = float(value);
    rest -= value * value;
  }
  unit[three.largest] = float(std::sqrt(std::max(rest, 0.0)));
  return unit;
}

}  // namespace msp
