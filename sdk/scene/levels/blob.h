// Splats as weighted Gaussians, which merge by keeping their moments.
#pragma once

#include <cmath>

#include "scene/page.h"

namespace msp::levels {

// Within these a determinant of variances is a double, and none is 0.
inline constexpr double kLeastLogScale = -60, kMostLogScale = 45;

struct Covariance {
  double xx = 0, yy = 0, zz = 0, xy = 0, xz = 0, yz = 0;

  // Adds weight * v v'.
  void add(const Vec3d& v, double weight) {
    const Vec3d w = v * weight;
    *this = {xx + w.x * v.x, yy + w.y * v.y, zz + w.z * v.z, xy + w.x * v.y, xz + w.x * v.z, yz + w.y * v.z};
  }
  double trace() const { return xx + yy + zz; }
  // With this much more variance in every direction.
  double determinant(double blur) const {
    const double a = xx + blur, b = yy + blur, c = zz + blur;
    return a * (b * c - yz * yz) - xy * (xy * c - yz * xz) + xz * (xy * yz - b * xz);
  }
};

struct Blob {
  Vec3d centre;
  Covariance covariance;
  double mass = 0;  // Opacity times area, summed over its splats. Positive.
  Vec3f colour;     // The base colour's SH coefficients.
  // The mean square of how far its splats have moved, in place and in size, by merging.
  double spread = 0;
};

inline Covariance merged_covariance(const Blob& a, const Blob& b) {
  const double q = b.mass / (a.mass + b.mass), p = 1 - q;
  const Covariance &s = a.covariance, &t = b.covariance;
  Covariance sum{p * s.xx + q * t.xx, p * s.yy + q * t.yy, p * s.zz + q * t.zz,
                 p * s.xy + q * t.xy, p * s.xz + q * t.xz, p * s.yz + q * t.yz};
  sum.add(b.centre - a.centre, p * q);
  return sum;
}

Blob blob_of(const Page& page, std::uint32_t lane);
Blob merged(const Blob& a, const Blob& b);
// A splat of the blob's place and shape that hides about as much as its splats did. It has no colour.
Splat shape_of(const Blob& blob);

}  // namespace msp::levels
