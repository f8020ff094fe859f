// Compares splats by what they mean, since one ellipsoid has many quaternions.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "reference/render.h"
#include "scene/fixtures.h"
#include "scene/paging.h"

namespace msp::test {

inline PageStore scene_of(const std::vector<Splat>& splats, const Appearance& appearance = {}) {
  return {appearance, make_pages(splats)};
}

inline std::vector<Splat> moved(std::vector<Splat> splats, const Vec3d& shift) {
  for (Splat& splat : splats) splat.position = splat.position + shift;
  return splats;
}

struct Tolerances {
  double position = 1e-5;
  double covariance = 1e-5;  // As a share of the largest variance.
  double opacity = 1e-6;
  double colour = 1e-5;  // From any side.
};

// Half a step of each of SPZ's values, summed where several add up.
inline constexpr Tolerances kSpzSteps{2.2e-4, 0.075, 0.002, 0.12};

// From the expected splats' frame to the actual ones': a rotation, a scale and a shift.
struct Move {
  Mat3d rotation;
  double scale = 1;
  Vec3d shift;
};

inline constexpr Move kHalfTurnAboutX{{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};

inline double variance_along(const Splat& splat, const Vec3d& direction) {
  const auto [w, x, y, z] = splat.rotation;
  const Vec3d own = direction * rotation_matrix(Quat<double>{w, x, y, z});
  double variance = 0;
  for (int axis = 0; axis < 3; ++axis) variance += std::pow(own[axis] * std::exp(splat.log_scale[axis]), 2);
  return variance;
}

inline Vec3d colour_along(const Splat& splat, const Vec3d& direction) {
  const auto basis = reference::sh_basis({direction.x, direction.y, direction.z});
  Vec3d colour{0.5, 0.5, 0.5};
  for (std::size_t k = 0; k < basis.size(); ++k) colour = colour + cast<double>(splat.sh[k]) * basis[k];
  return colour;
}

// Empty if they agree.
inline std::string difference(const Splat& actual, const Splat& expected, const Tolerances& most,
                              const Move& move) {
  const double opacity = abs(sigmoid<double>(actual.opacity) - sigmoid<double>(expected.opacity));
  if (!(opacity <= most.opacity)) return fmt::format("opacity, by {}", opacity);
  const double largest = std::exp(2.0 * max_element(expected.log_scale));
  for (int i = 1; i <= 8; ++i) {
    const Vec3d before = normalised(Vec3d{std::sin(i * 1.0), std::cos(i * 2.3), std::sin(i * 4.1)});
    const Vec3d after = move.rotation * before;
    const double variance = variance_along(actual, after) / (move.scale * move.scale);
    const double shape = abs(variance - variance_along(expected, before)) / largest;
    if (!(shape <= most.covariance)) return fmt::format("covariance, by {}", shape);
    const Vec3d tint = colour_along(actual, after) - colour_along(expected, before);
    if (!(length(tint) <= most.colour * std::sqrt(3.0))) return fmt::format("colour, by {}", length(tint));
  }
  return {};
}

// In any order.
inline testing::AssertionResult alike(std::vector<Splat> actual, std::span<const Splat> expected,
                                      const Tolerances& most = {}, const Move& move = {}) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " splats, not " << expected.size();
  const auto x_of = [](const Splat& splat) { return splat.position.x; };
  std::ranges::sort(actual, {}, x_of);
  for (const Splat& wanted : expected) {
    const Vec3d place = move.rotation * wanted.position * move.scale + move.shift;
    std::string fault = "position";
    for (auto near = std::ranges::lower_bound(actual, place.x - most.position, {}, x_of);
         !fault.empty() && near != actual.end() && x_of(*near) <= place.x + most.position; ++near) {
      if (length(near->position - place) <= most.position) fault = difference(*near, wanted, most, move);
    }
    if (!fault.empty())
      return testing::AssertionFailure() << "splat " << &wanted - expected.data() << " differs in " << fault;
  }
  return testing::AssertionSuccess();
}

}  // namespace msp::test
