// From a 3D Gaussian to its footprint, and the gradient of that.
#pragma once

#include "math/curved.h"
#include "math/footprint.h"
#include "math/quaternion.h"

namespace msp {

// Added to the diagonal of every projected covariance, in square pixels.
inline constexpr double kFilterVariance = 0.3;
// In anti-aliased mode, opacity is scaled by the root of the determinants' ratio, or of this if it is more.
inline constexpr double kMinDeterminantRatio = 2.5e-5;

// The screen-space filter, as variances in square pixels.
template <class T>
struct Filter {
  T all = T(kFilterVariance);
  T bold = T(kFilterVariance);  // The part of it that opacity is not lowered for, unless anti-aliased.
};

// For a view whose pixels are larger than those that a splat was fitted to, by 1 / sqrt(area_ratio). The
// filter that it was fitted with shrinks with it, down to that of a frame four times the size, and the
// variance of a pixel's own square makes up for it.
template <class T>
MSP_HD Filter<T> shrunk_filter(const T& area_ratio) {
  const T share = min(area_ratio, T(1)), bold = T(kFilterVariance) * max(share, T(1.0 / 16));
  return {bold + T(1.0 / 12) * (T(1) - share), bold};
}

// A splat without its colour, or the gradient by one.
template <class T>
struct Ellipsoid {
  Vec3<T> position;  // From the camera, along the world's axes.
  Vec3<T> log_scale;
  T opacity{};  // A logit.
  Quat<T> rotation;
};

// The loss's gradient by a small turn of the camera (axis times angle) and by its position, in the world.
template <class T>
struct CameraGradient {
  Vec3<T> turn, shift;
};

// In the world, either way up.
template <class T>
MSP_HD Vec3<T> shortest_axis(const Ellipsoid<T>& splat) {
  const Vec3<T>& size = splat.log_scale;
  const T least = min(min(size.x, size.y), size.z);
  const T x = select(size.x == least, T(1), T(0)), y = select(size.y == least, T(1) - x, T(0));
  return rotation_matrix(splat.rotation) * Vec3<T>{x, y, T(1) - x - y};
}

// Keeps what the backward pass needs of the forward one. The compiler drops what a kernel does not use.
template <class T, class Policy>
class Projection {
 public:
  // With a `grain`, as in PageRecord, there is no backward pass.
  MSP_HD Projection(const Ellipsoid<T>& splat, const Policy& lens, const Mat3<T>& camera_rotation,
                    bool antialiased, float grain = 0)
      : lens_(lens),
        camera_rotation_(camera_rotation),
        antialiased_(antialiased),
        quaternion_(splat.rotation) {
    point_ = camera_rotation * splat.position;
    const LensSample<T> sample = lens.project(point_);
    rotation_ = rotation_matrix(splat.rotation);
    scale_ = {exp(splat.log_scale.x), exp(splat.log_scale.y), exp(splat.log_scale.z)};
    opacity_ = sigmoid(splat.opacity);
    local_u_ = sample.du * camera_rotation * rotation_;
    local_v_ = sample.dv * camera_rotation * rotation_;

    // The 2D covariance is the Gram matrix of these two. Its determinant is then the square of their cross
    // product, which does not cancel as xx * yy - xy^2 does.
    const Vec3<T> mu = local_u_ * scale_, mv = local_v_ * scale_, normal = cross(mu, mv);
    const Filter<T> filter =
        grain > 0 ? shrunk_filter(dot(sample.du, sample.du) * T(grain * grain)) : Filter<T>{};
    const T xx = dot(mu, mu), yy = dot(mv, mv) + filter.all;
    bare_determinant_ = dot(normal, normal);
    determinant_ = bare_determinant_ + filter.all * (xx + yy);

    constexpr double kHalfLog2E = 0.5 / kLn2;
    const T a = sqrt(T(kHalfLog2E) * yy / determinant_);
    T drawn_opacity = opacity_;
    if (antialiased || grain > 0) {
      const T bold = antialiased ? T(0) : filter.bold * (xx + dot(mv, mv) + filter.bold);
      drawn_opacity =
          opacity_ * sqrt(max((bare_determinant_ + bold) / determinant_, T(kMinDeterminantRatio)));
    }
    footprint_ = {
        sample.u,    sample.v, a, -a * dot(mu, mv) / yy, sqrt(T(kHalfLog2E) / yy), log2(drawn_opacity),
        sample.depth};
  }

  MSP_HD const Footprint<T>& footprint() const { return footprint_; }
  MSP_HD const Vec3<T>& scale() const { return scale_; }
  MSP_HD const T& opacity() const { return opacity_; }

  MSP_HD Ellipsoid<T> backward(const FootprintGradient<T>& d, const T& d_depth = T(0)) const {
    const Footprint<T>& f = footprint_;
    const Vec3<T> mu = local_u_ * scale_, mv = local_v_ * scale_;
    const Vec3<T> mt = mu * f.a + mv * f.b, ms = mv * f.c;
    constexpr double kMomentFactor = 4 * kLn2 * kLn2;
    T diagonal{};
    Vec3<T> d_mu, d_mv;
    if (antialiased_) {
      const auto unclamped = bare_determinant_ > determinant_ * T(kMinDeterminantRatio);
      const Vec3<T> d_normal = cross(mu, mv) * select(unclamped, d.g / bare_determinant_, T(0));
      d_mu = cross(mv, d_normal);
      d_mv = cross(d_normal, mu);
      diagonal = select(unclamped, T(-2 * kLn2) * d.g, T(0));
    }
    const T tt = T(kMomentFactor) * d.tt + diagonal, ts = T(kMomentFactor) * d.ts;
    const T ss = T(kMomentFactor) * d.ss + diagonal;
    const Vec3<T> d_mt = mt * tt + ms * ts, d_ms = mt * ts + ms * ss;
    d_mu = d_mu + d_mt * f.a;
    d_mv = d_mv + d_mt * f.b + d_ms * f.c;

    const Vec3<T> d_local_u = d_mu * scale_, d_local_v = d_mv * scale_;
    const LensSample<T> d_sample{T(2 * kLn2) * f.a * d.t, T(2 * kLn2) * (f.b * d.t + f.c * d.s), d_depth,
                                 camera_rotation_ * (rotation_ * d_local_u),
                                 camera_rotation_ * (rotation_ * d_local_v)};
    return {lens_.project_backward(point_, d_sample) * camera_rotation_, d_mu * mu + d_mv * mv,
            d.g * (T(1) - opacity_),
            rotation_backward(quaternion_, cross(d_local_u, local_u_) + cross(d_local_v, local_v_))};
  }

 private:
  Policy lens_;
  Mat3<T> camera_rotation_;
  bool antialiased_;
  Quat<T> quaternion_;
  Mat3<T> rotation_;
  Vec3<T> point_, scale_;
  Vec3<T> local_u_, local_v_;  // The derivatives of u and v along the splat's own axes.
  T opacity_{}, bare_determinant_{}, determinant_{};
  Footprint<T> footprint_;
};

}  // namespace msp
