#pragma once

#include "math/vector.h"

namespace msp {

// A Hamilton quaternion. It need not have unit length: users of it normalise.
template <class T>
struct Quat {
  T w{1}, x{}, y{}, z{};
};

// 2 / |q|^2. The zero quaternion, which some files hold, comes out as no rotation.
template <class T>
MSP_HD T rotation_factor(const Quat<T>& q) {
  return T(2) / max(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z, T(1e-30));
}

template <class T>
MSP_HD Mat3<T> rotation_matrix(const Quat<T>& q) {
  const T s = rotation_factor(q);
  return {{T(1) - s * (q.y * q.y + q.z * q.z), s * (q.x * q.y - q.w * q.z), s * (q.x * q.z + q.w * q.y)},
          {s * (q.x * q.y + q.w * q.z), T(1) - s * (q.x * q.x + q.z * q.z), s * (q.y * q.z - q.w * q.x)},
          {s * (q.x * q.z - q.w * q.y), s * (q.y * q.z + q.w * q.x), T(1) - s * (q.x * q.x + q.y * q.y)}};
}

// The gradient by q, from the gradient by a small turn (axis times angle) about the rotated frame's own axes.
template <class T>
MSP_HD Quat<T> rotation_backward(const Quat<T>& q, const Vec3<T>& d_turn) {
  const Vec3<T> t = d_turn * rotation_factor(q);
  return {-(q.x * t.x + q.y * t.y + q.z * t.z), q.w * t.x + q.y * t.z - q.z * t.y,
          q.w * t.y + q.z * t.x - q.x * t.z, q.w * t.z + q.x * t.y - q.y * t.x};
}

// The gradient by a small turn about the world's axes, from the gradient `d` by q.
template <class T>
MSP_HD Vec3<T> turn_gradient(const Quat<T>& q, const Quat<T>& d) {
  const Vec3<T> axis{q.x, q.y, q.z}, d_axis{d.x, d.y, d.z};
  return (d_axis * q.w - axis * d.w + cross(axis, d_axis)) * T(0.5);
}

}  // namespace msp
