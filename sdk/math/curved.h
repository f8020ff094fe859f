// Every lens that maps the angle from its axis to a radius, and then distorts that.
#pragma once

#include <array>
#include <cstdint>

#include "math/vector.h"

namespace msp {

template <class T>
struct LensSample {
  T u{}, v{};      // Pixels.
  T depth{};       // What splats are sorted and near-clipped by.
  Vec3<T> du, dv;  // The derivatives of u and v by the point.
};

template <class T>
struct Polar {
  T radius, x, y;  // x and y are a unit vector, even at the origin.
};

template <class T>
MSP_HD Polar<T> polar(const T& x, const T& y) {
  const T nudged = select(abs(x) < T(1e-18), T(1e-18), x), radius = sqrt(nudged * nudged + y * y);
  return {radius, nudged / radius, y / radius};
}

template <class T>
struct Sloped {
  T value, slope;
};

// 1 + k[0] x + k[1] x^2 + ...
template <class T, class S, std::size_t Count>
MSP_HD Sloped<T> one_plus_series(const std::array<S, Count>& k, const T& x) {
  Sloped<T> sum{T(0), T(0)};
  MSP_UNROLL
  for (std::size_t i = 1; i <= Count; ++i) {
    const T inner = sum.value + T(k[Count - i]);
    sum = {inner * x, sum.slope * x + inner};
  }
  return {sum.value + T(1), sum.slope};
}

enum class LensShape : std::uint8_t { perspective, polynomial, inverse_polynomial, fov, division, eucm };

template <class S>
struct Curved {
  LensShape shape;
  std::array<S, 4> form;  // The shape's coefficients.
  // The radius is multiplied by a ratio of two series in its square.
  std::array<S, 6> above;
  std::array<S, 3> below;
  S p1, p2;                  // Tangential distortion.
  std::array<S, 4> prism;    // Times r^2 and r^4, for x and then for y.
  bool decentres_after;      // Whether those two take the radius after the series, or before.
  S fx, ux, vx, fy, cx, cy;  // u = fx x + ux y + cx, and v = vx x + fy y + cy.
  // Past this angle a point is outside the guard band, or the series would fold back into the image. The
  // Jacobian stays as it is there, and the point moves on outwards, `haste` times as fast.
  S limit, limit_sine, limit_cosine, haste;

  template <class T>
  MSP_HD Sloped<T> ideal_radius(const T& angle, const T& s, const T& c) const {
    const T a(form[0]), b(form[1]);
    switch (shape) {
      case LensShape::perspective:
        return {s / c, T(1) / (c * c)};
      case LensShape::polynomial:
        return polynomial(angle);
      case LensShape::inverse_polynomial: {
        Sloped<T> radius{angle, T(1)};
        MSP_NO_UNROLL
        for (int round = 0; round < 8; ++round) {
          const Sloped<T> at = polynomial(radius.value);
          radius = {radius.value - (at.value - angle) / at.slope, T(1) / at.slope};
        }
        return radius;
      }
      case LensShape::fov:  // b is 2 tan(a / 2).
        return {atan2(b * s, c) / a, b / (a * (c * c + b * b * s * s))};
      case LensShape::division: {
        const T root = sqrt(c * c - T(4) * a * s * s);
        return sine_over(s, c, {T(0.5) * (c + root), T(-0.5) * s * (T(1) + c * (T(1) + T(4) * a) / root)});
      }
      default: {
        const T root = sqrt(b * s * s + c * c);
        return sine_over(s, c, {a * root + (T(1) - a) * c, s * (a * (b - T(1)) * c / root + a - T(1))});
      }
    }
  }

  template <class T>
  MSP_HD Sloped<T> distorted(const Sloped<T>& radius) const {
    const T square = radius.value * radius.value;
    const Sloped<T> top = one_plus_series(above, square), bottom = one_plus_series(below, square);
    const T ratio = top.value / bottom.value, ratio_slope = (top.slope - ratio * bottom.slope) / bottom.value;
    return {radius.value * ratio, radius.slope * (ratio + T(2) * square * ratio_slope)};
  }

  // The tangential and prism terms along x and y, each with its derivatives by x and by y.
  template <class T>
  MSP_HD std::array<Vec3<T>, 2> decentring(const T& x, const T& y) const {
    const T square = x * x + y * y, tilt = T(2 * p2) * x + T(2 * p1) * y;
    const T even_x = T(p2 + prism[0]) + T(prism[1]) * square,
            even_y = T(p1 + prism[2]) + T(prism[3]) * square;
    const T grow_x = T(2) * (even_x + T(prism[1]) * square), grow_y = T(2) * (even_y + T(prism[3]) * square);
    return {{{x * tilt + square * even_x, tilt + (T(2 * p2) + grow_x) * x, T(2 * p1) * x + grow_x * y},
             {y * tilt + square * even_y, T(2 * p2) * y + grow_y * x, tilt + (T(2 * p1) + grow_y) * y}}};
  }

  template <class T>
  MSP_HD LensSample<T> project(const Vec3<T>& p) const {
    const auto [across, ex, ey] = polar(p.x, p.y);
    const T distance = length(p), per_distance = T(1) / distance;
    const T sine = across * per_distance, cosine = p.z * per_distance, angle = atan2(across, p.z);
    const auto is_within = angle < T(limit);
    const T held_sine = select(is_within, sine, T(limit_sine)), held = min(angle, T(limit));
    const Sloped<T> ideal = ideal_radius(held, held_sine, select(is_within, cosine, T(limit_cosine)));
    const Sloped<T> radius = distorted(ideal), before = decentres_after ? radius : ideal;
    const auto [shift_x, shift_y] = decentring(ex * before.value, ey * before.value);
    // Each coordinate, and its derivatives by the angles away from the axis and about it.
    const T beyond = (angle - held) * T(haste), per_sine = T(1) / held_sine;
    const T x_away = ex * radius.slope + (shift_x.y * ex + shift_x.z * ey) * before.slope;
    const T y_away = ey * radius.slope + (shift_y.y * ex + shift_y.z * ey) * before.slope;
    const Vec3<T> x{ex * radius.value + shift_x.x + x_away * beyond, x_away,
                    ((shift_x.z * ex - shift_x.y * ey) * before.value - ey * radius.value) * per_sine};
    const Vec3<T> y{ey * radius.value + shift_y.x + y_away * beyond, y_away,
                    ((shift_y.z * ex - shift_y.y * ey) * before.value + ex * radius.value) * per_sine};
    const Vec3<T> u = x * T(fx) + y * T(ux), v = x * T(vx) + y * T(fy);
    const Vec3<T> away = Vec3<T>{cosine * ex, cosine * ey, -sine} * per_distance;
    const Vec3<T> about = Vec3<T>{-ey, ex, T(0)} * per_distance;
    return {u.x + T(cx), v.x + T(cy), shape == LensShape::perspective ? p.z : distance,
            away * u.y + about * u.z, away * v.y + about * v.z};
  }

 private:
  template <class T>
  MSP_HD Sloped<T> polynomial(const T& x) const {
    const Sloped<T> factor = one_plus_series(form, x);
    return {x * factor.value, factor.value + x * factor.slope};
  }

  template <class T>
  static MSP_HD Sloped<T> sine_over(const T& s, const T& c, const Sloped<T>& divisor) {
    const T ratio = s / divisor.value;
    return {ratio, (c - ratio * divisor.slope) / divisor.value};
  }
};

}  // namespace msp
