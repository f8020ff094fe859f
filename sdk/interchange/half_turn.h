// Between the axes of a PLY (x right, y down, z forward) and those of formats whose y is up.
#pragma once

#include "scene/page.h"

namespace msp {

// Negates two axes, or none. It changes only signs, so it is exact, and it is its own inverse.
struct HalfTurn {
  Vec3f signs{1, 1, 1};

  Vec3d operator()(const Vec3d& point) const { return point * cast<double>(signs); }

  Splat operator()(Splat splat) const {
    const auto [x, y, z] = signs;
    const Quat<float> q = splat.rotation;
    splat.position = (*this)(splat.position);
    splat.rotation = {q.w, q.x * x, q.y * y, q.z * z};
    // The axes in which each basis function is odd.
    const std::array<float, sh_coefficients(kMaxShDegree)> parity{1, y, z,         x, x * y, y * z, 1, x * z,
                                                                  1, y, x * y * z, y, z,     x,     z, x};
    for (std::size_t k = 0; k < parity.size(); ++k) splat.sh[k] = splat.sh[k] * parity[k];
    return splat;
  }
};

inline constexpr HalfTurn kRightUpBack{{1, -1, -1}};
inline constexpr HalfTurn kLeftUpForward{{-1, -1, 1}};

}  // namespace msp
