// The real spherical harmonics to degree 3, in the order and with the signs of a 3DGS PLY.
#pragma once

#include <array>

#include "math/layout.h"
#include "math/vector.h"

namespace msp {

template <class T>
using ShValues = std::array<T, sh_coefficients(kMaxShDegree)>;

namespace sh {
inline constexpr double k0 = 0.28209479177387814;
inline constexpr double k1 = 0.4886025119029199;
inline constexpr double k2a = 1.092548430592079, k2b = 0.31539156525252;
inline constexpr double k3a = 0.5900435899266435, k3b = 1.445305721320277;
inline constexpr double k3c = 0.4570457994644657, k3d = 0.3731763325901154;
// colour = max(0, kOffset + sum of basis times coefficient)
inline constexpr double kOffset = 0.5;
}  // namespace sh

// The base coefficient that gives a colour channel.
constexpr float base_coefficient(float colour) { return float((colour - sh::kOffset) / sh::k0); }

// `d` is the unit vector from the camera to the splat.
template <class T>
MSP_HD ShValues<T> sh_basis(const Vec3<T>& d) {
  const T xx = d.x * d.x, yy = d.y * d.y, zz = d.z * d.z;
  const T ring = T(4) * zz - xx - yy;
  return {T(sh::k0),
          T(-sh::k1) * d.y,
          T(sh::k1) * d.z,
          T(-sh::k1) * d.x,
          T(sh::k2a) * d.x * d.y,
          T(-sh::k2a) * d.y * d.z,
          T(sh::k2b) * (T(2) * zz - xx - yy),
          T(-sh::k2a) * d.x * d.z,
          T(sh::k2a / 2) * (xx - yy),
          T(-sh::k3a) * d.y * (T(3) * xx - yy),
          T(2 * sh::k3b) * d.x * d.y * d.z,
          T(-sh::k3c) * d.y * ring,
          T(sh::k3d) * d.z * (T(2) * zz - T(3) * (xx + yy)),
          T(-sh::k3c) * d.x * ring,
          T(sh::k3b) * d.z * (xx - yy),
          T(-sh::k3a) * d.x * (xx - T(3) * yy)};
}

// The gradient by the splat's position, from the gradient `g` by each basis value.
template <class T>
MSP_HD Vec3<T> sh_basis_backward(const Vec3<T>& d, const T& distance, const ShValues<T>& g) {
  const T xx = d.x * d.x, yy = d.y * d.y, zz = d.z * d.z, xy = d.x * d.y, xz = d.x * d.z, yz = d.y * d.z;
  const T g4 = T(sh::k2a) * g[4], g5 = T(-sh::k2a) * g[5], g6 = T(2 * sh::k2b) * g[6];
  const T g7 = T(-sh::k2a) * g[7], g8 = T(sh::k2a) * g[8];
  const T g9 = T(-3 * sh::k3a) * g[9], g10 = T(2 * sh::k3b) * g[10], g11 = T(-sh::k3c) * g[11];
  const T g12 = T(3 * sh::k3d) * g[12], g13 = T(-sh::k3c) * g[13], g14 = T(sh::k3b) * g[14];
  const T g15 = T(-3 * sh::k3a) * g[15];
  const Vec3<T> d_direction{T(-sh::k1) * g[3] + g4 * d.y + (g8 - g6) * d.x + g7 * d.z +
                                T(2) * ((g9 - g11) * xy + (g14 - g12) * xz) + g10 * yz +
                                g13 * (T(4) * zz - T(3) * xx - yy) + g15 * (xx - yy),
                            T(-sh::k1) * g[1] + g4 * d.x + g5 * d.z - (g6 + g8) * d.y + g9 * (xx - yy) +
                                g10 * xz + g11 * (T(4) * zz - xx - T(3) * yy) -
                                T(2) * ((g12 + g14) * yz + (g13 + g15) * xy),
                            T(sh::k1) * g[2] + g5 * d.y + T(2) * g6 * d.z + g7 * d.x + g10 * xy +
                                T(8) * (g11 * yz + g13 * xz) + g12 * (T(2) * zz - xx - yy) + g14 * (xx - yy)};
  return (d_direction - d * dot(d, d_direction)) * (T(1) / distance);
}

}  // namespace msp
