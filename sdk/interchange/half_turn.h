// Between the axes of a PLY (x right, y down, z forward) and those of formats whose y is up.
#pragma once

#include "scene/page.h"

namespace msp {

// Negates two axes, or none. It only swaps values and signs, so it is exact, and it is its own inverse.
struct HalfTurn {
  Vec3f signs{1, 1, 1};
  // Two quaternions give the turned ellipsoid: one with the same signs changed, as SPZ's library has it, and
  // the product with the turn's own, as splat-transform has it for glTF.
  bool multiplies = false;

  Vec3d operator()(const Vec3d& point) const { return point * cast<double>(signs); }

  Splat operator()(Splat splat) const {
    const auto [x, y, z] = signs;
    const Quat<float> q = splat.rotation;
    splat.position = (*this)(splat.position);
    const Vec3f axis = max(signs, {}), v{q.x, q.y, q.z};
    const Vec3f turned = multiplies ? axis * q.w + cross(axis, v) : v * signs;
    splat.rotation = {multiplies ? -dot(axis, v) : q.w, turned.x, turned.y, turned.z};
    // The axes in which each basis function is odd.
    const std::array<float, sh_coefficients(kMaxShDegree)> parity{1, y, z,         x, x * y, y * z, 1, x * z,
                                                                  1, y, x * y * z, y, z,     x,     z, x};
    for (std::size_t k = 0; k < parity.size(); ++k) splat.sh[k] = splat.sh[k] * parity[k];
    return splat;
  }
};

inline constexpr HalfTurn kRightUpBack{{1, -1, -1}};
inline constexpr HalfTurn kLeftUpForward{{-1, -1, 1}, true};

}  // namespace msp
