// What a lidar's passes blend in place of colours.
//
// For ranges, a splat is the plane that best fits it, as an inverse range that is linear across the image:
// its value at the splat's centre, then its slopes along u and v. A ray's range is that of the plane which
// takes its alpha to a half. Training blends instead how well each plane agrees with the measured range, so
// that it rewards one sharp surface, and not a haze whose mean is right.
#pragma once

#include "math/lidar.h"

namespace msp {

// The plane about a place that lies (du, dv) from where it was about.
template <class T>
MSP_HD Vec3<T> shifted_plane(const Vec3<T>& plane, const T& du, const T& dv) {
  return {plane.x + plane.y * du + plane.z * dv, plane.y, plane.z};
}

// From the gradient by the shifted plane, that by the plane.
template <class T>
MSP_HD Vec3<T> shifted_plane_backward(const Vec3<T>& d, const T& du, const T& dv) {
  return {d.x, d.y + d.x * du, d.z + d.x * dv};
}

// Keeps the plane of the last splat that began with more than half of the light.
template <class T>
MSP_HD void keep_median(const Vec3<T>& plane, const T& light_before, Vec3<T>& kept) {
  const auto is_before = light_before > T(0.5);
  kept = {select(is_before, plane.x, kept.x), select(is_before, plane.y, kept.y),
          select(is_before, plane.z, kept.z)};
}

// The range, if any, along a ray, from the plane about the centre of its pixel.
MSP_HD float range_along(const LidarRay& ray, const Vec3f& plane) {
  const float inverse =
      shifted_plane(plane, ray.u - std::floor(ray.u) - 0.5F, ray.v - std::floor(ray.v) - 0.5F).x;
  return inverse > 0 ? 1 / inverse : 0;
}

// What a pixel holds of its measured ray: the range, or 0 for none, and the ray's offset from the pixel's
// centre.
MSP_HD Vec3f aim_of(const LidarRay& ray) {
  return {ray.range, ray.u - std::floor(ray.u) - 0.5F, ray.v - std::floor(ray.v) - 0.5F};
}

// The gradients by planes come out this many times too small, so that their factors fit halves.
inline constexpr float kPlaneGradientUnit = 64;

// A measured range at (u, v) from the place that planes are about.
template <class T>
struct RangeTarget {
  T range{}, u{}, v{};
  T sharpness{};  // The range over the error at which a plane earns half of its reward.

  RangeTarget() = default;
  MSP_HD RangeTarget(const T& measured, const T& at_u, const T& at_v)
      : range(measured), u(at_u), v(at_v), sharpness(measured / (T(0.1) + T(0.01) * measured)) {}

  struct Agreement {
    T cost;  // From -1 for a plane through the point, to 0.
    T pull;  // Times pull_factors(), its gradient by the plane.
  };

  MSP_HD Agreement agreement(const Vec3<T>& plane) const {
    // Within this share of that error, the pull eases off.
    constexpr double kNoise = 0.1;
    const T error = (T(1) - shifted_plane(plane, u, v).x * range) * sharpness;
    const T size = sqrt(error * error + T(kNoise * kNoise)), reward = T(1) / (T(1) + size);
    return {-reward, -error / size * reward * reward};
  }

  MSP_HD Vec3<T> pull_factors() const {
    return Vec3<T>{T(1), u, v} * (range * sharpness * T(1 / kPlaneGradientUnit));
  }
};

// For echoes, a splat's colour is its Echo, and nothing comes back from the background.
inline constexpr Vec3f kNoEcho{0, 1, 0};

// The gradient of half the squared error. The third channel, which no splat has, sums the weights of rays.
MSP_HD Vec3f echo_gradient(const LidarRay& ray, const Vec3f& blended) {
  return {blended.x - (ray.range > 0 ? ray.intensity : 0), blended.y - (ray.range > 0 ? 0.0F : 1.0F), 1};
}

}  // namespace msp
