// Lenses as kernels take them, with numbers of type S. They are the only part of a step that knows how a
// sensor sees. The projection stage is compiled for Pinhole and for AnyLens, which provide:
//   project            where a point of the camera's frame lands, with the Jacobian there
//   project_backward   the gradient of that
//   parallel_distance  0, unless all rays are parallel: then it stands for the distance to every splat
#pragma once

#include <numbers>

#include "math/curved.h"

namespace msp {

template <class S>
struct Pinhole {
  S fx, fy, cx, cy;
  S min_x, max_x, min_y, max_y;  // The guard band, as x / z and y / z.

  template <class T>
  MSP_HD LensSample<T> project(const Vec3<T>& p) const {
    const T inverse_z = T(1) / p.z;
    const T x = p.x * inverse_z, y = p.y * inverse_z;
    const T sx = T(fx) * inverse_z, sy = T(fy) * inverse_z;
    return {T(fx) * x + T(cx),
            T(fy) * y + T(cy),
            p.z,
            {sx, T(0), -sx * clamp(x, T(min_x), T(max_x))},
            {T(0), sy, -sy * clamp(y, T(min_y), T(max_y))}};
  }

  template <class T>
  MSP_HD Vec3<T> project_backward(const Vec3<T>& p, const LensSample<T>& d) const {
    const T inverse_z = T(1) / p.z;
    const T x = p.x * inverse_z, y = p.y * inverse_z;
    const T held_x = clamp(x, T(min_x), T(max_x)), held_y = clamp(y, T(min_y), T(max_y));
    const T sx = T(fx) * inverse_z, sy = T(fy) * inverse_z;
    const T d_x = T(fx) * d.u - select(held_x == x, sx * d.du.z, T(0));
    const T d_y = T(fy) * d.v - select(held_y == y, sy * d.dv.z, T(0));
    const T d_log_scale = sx * (d.du.x - held_x * d.du.z) + sy * (d.dv.y - held_y * d.dv.z);
    return {d_x * inverse_z, d_y * inverse_z, d.depth - (d_x * x + d_y * y + d_log_scale) * inverse_z};
  }

  static MSP_HD S parallel_distance() { return 0; }
};

// Longitude and latitude.
template <class S>
struct Panoramic {
  // Nearer to a pole than this sine, splats are drawn no wider.
  static constexpr double kPole = 0.03;

  S fx, fy, cx, cy;
  S middle;  // Longitudes lie within half a turn of this, so that the seam is out of the way of a window.

  template <class T>
  MSP_HD LensSample<T> project(const Vec3<T>& p) const {
    constexpr double kPi = std::numbers::pi;
    const auto [level, sine, cosine] = polar(p.x, p.z);
    const T distance = length(p), per_distance = T(1) / distance;
    T longitude = atan2(sine, cosine);
    longitude = longitude + select(longitude < T(middle - kPi), T(2 * kPi),
                                   select(longitude > T(middle + kPi), T(-2 * kPi), T(0)));
    return {T(fx) * longitude + T(cx), T(fy) * atan2(p.y, level) + T(cy), distance,
            Vec3<T>{cosine, T(0), -sine} * (T(fx) / max(level, T(kPole) * distance)),
            Vec3<T>{-p.y * sine, level, -p.y * cosine} * (T(fy) * per_distance * per_distance)};
  }
};

template <class S>
struct Orthographic {
  S fx, fy, cx, cy;
  S extent;  // Of the view's longer side, in the world.

  template <class T>
  MSP_HD LensSample<T> project(const Vec3<T>& p) const {
    return {T(fx) * p.x + T(cx), T(fy) * p.y + T(cy), p.z, {T(fx), T(0), T(0)}, {T(0), T(fy), T(0)}};
  }
};

// One of the policies other than Pinhole. They share kernels, since a choice that is the same for a whole
// pass costs next to nothing.
template <class S>
struct AnyLens {
  enum class Kind : std::uint8_t { curved, panoramic, orthographic };

  Kind kind;
  Curved<S> curved;
  Panoramic<S> panoramic;
  Orthographic<S> orthographic;

  template <class T>
  MSP_HD LensSample<T> project(const Vec3<T>& p) const {
    if (kind == Kind::curved) return curved.project(p);
    return kind == Kind::panoramic ? panoramic.project(p) : orthographic.project(p);
  }

  // The Jacobian's own derivative is taken by central differences, so that a lens needs no second
  // derivatives. That term is smaller than the rest by a splat's size in radians, and good to 1e-4.
  template <class T>
  MSP_HD Vec3<T> project_backward(const Vec3<T>& p, const LensSample<T>& d) const {
    if (kind == Kind::orthographic) return {T(orthographic.fx) * d.u, T(orthographic.fy) * d.v, d.depth};
    const T distance = length(p), step = T(2e-3) * distance;
    const bool has_radial_depth = kind == Kind::panoramic || curved.shape != LensShape::perspective;
    Vec3<T> sum = has_radial_depth ? p * (d.depth / distance) : Vec3<T>{T(0), T(0), d.depth};
    MSP_NO_UNROLL
    for (int probe = 0; probe < 7; ++probe) {
      const int axis = probe / 2;
      const T move = probe % 2 == 0 ? step : -step, none(0);
      const Vec3<T> offset{axis == 0 ? move : none, axis == 1 ? move : none, axis == 2 ? move : none};
      const LensSample<T> at = project(p + offset);
      const T slope = (dot(at.du, d.du) + dot(at.dv, d.dv)) / (T(2) * step * step);
      sum = sum + (axis < 3 ? offset * slope : at.du * d.u + at.dv * d.v);
    }
    return sum;
  }

  MSP_HD S parallel_distance() const { return kind == Kind::orthographic ? orthographic.extent : 0; }
};

}  // namespace msp
