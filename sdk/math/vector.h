#pragma once

#include "math/scalar.h"

namespace msp {

template <class T>
struct Vec3 {
  T x{}, y{}, z{};

  MSP_HD T& operator[](int axis) { return axis == 0 ? x : (axis == 1 ? y : z); }
  MSP_HD const T& operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }
};
using Vec3f = Vec3<float>;
using Vec3d = Vec3<double>;

template <class To, class T>
MSP_HD Vec3<To> cast(const Vec3<T>& v) {
  return {To(v.x), To(v.y), To(v.z)};
}
template <class T>
MSP_HD Vec3<T> operator+(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
template <class T>
MSP_HD Vec3<T> operator-(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
template <class T>
MSP_HD Vec3<T> operator*(const Vec3<T>& v, const T& s) {
  return {v.x * s, v.y * s, v.z * s};
}
// Element by element, as are min and max.
template <class T>
MSP_HD Vec3<T> operator*(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}
template <class T>
MSP_HD Vec3<T> min(const Vec3<T>& a, const Vec3<T>& b) {
  return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)};
}
template <class T>
MSP_HD Vec3<T> max(const Vec3<T>& a, const Vec3<T>& b) {
  return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)};
}
template <class T>
MSP_HD T max_element(const Vec3<T>& v) {
  return max(max(v.x, v.y), v.z);
}
template <class T>
MSP_HD T dot(const Vec3<T>& a, const Vec3<T>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
template <class T>
MSP_HD Vec3<T> cross(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class T>
MSP_HD T length(const Vec3<T>& v) {
  return sqrt(dot(v, v));
}
template <class T>
MSP_HD Vec3<T> normalised(const Vec3<T>& v) {
  return v * (T(1) / length(v));
}

// Stored as its three rows.
template <class T>
struct Mat3 {
  Vec3<T> x{T(1), T(0), T(0)}, y{T(0), T(1), T(0)}, z{T(0), T(0), T(1)};
};
using Mat3f = Mat3<float>;
using Mat3d = Mat3<double>;

template <class To, class T>
MSP_HD Mat3<To> cast(const Mat3<T>& m) {
  return {cast<To>(m.x), cast<To>(m.y), cast<To>(m.z)};
}
template <class T>
MSP_HD Vec3<T> operator*(const Mat3<T>& m, const Vec3<T>& v) {
  return {dot(m.x, v), dot(m.y, v), dot(m.z, v)};
}
// A row vector times a matrix: the same as transpose(m) * v.
template <class T>
MSP_HD Vec3<T> operator*(const Vec3<T>& v, const Mat3<T>& m) {
  return m.x * v.x + m.y * v.y + m.z * v.z;
}
template <class T>
MSP_HD Mat3<T> operator*(const Mat3<T>& a, const Mat3<T>& b) {
  return {a.x * b, a.y * b, a.z * b};
}
template <class T>
MSP_HD Mat3<T> transposed(const Mat3<T>& m) {
  return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

// An axis-aligned box, which starts empty.
struct Box {
  Vec3d min{HUGE_VAL, HUGE_VAL, HUGE_VAL}, max{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  bool empty() const { return min.x > max.x; }
  Vec3d centre() const { return (min + max) * 0.5; }
  MSP_HD Vec3d size() const { return max - min; }
  MSP_HD void include(const Box& other) {
    min = msp::min(min, other.min);
    max = msp::max(max, other.max);
  }
  void include(const Vec3d& point) { include(Box{point, point}); }
};

}  // namespace msp
