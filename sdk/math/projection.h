// From a 3D Gaussian to its footprint, and the gradient of that.
#pragma once

#include "math/flow.h"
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
                    bool antialiased, float grain = 0, const Flow& flow = {})
      : lens_(lens),
        flow_(flow),
        camera_rotation_(camera_rotation),
        antialiased_(antialiased),
        quaternion_(splat.rotation),
        met_{camera_rotation * splat.position} {
    LensSample<T> sample = lens.project(met_.point);
    if (flow.is_timed) met_.find(lens, flow, sample);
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
    T xx = dot(mu, mu), xy = dot(mu, mv), yy = dot(mv, mv) + filter.all;
    determinant_ = kept_determinant_ = dot(normal, normal);
    if (!antialiased) kept_determinant_ = kept_determinant_ + filter.bold * (xx + dot(mv, mv) + filter.bold);
    if (is_blurred()) {
      // Motion blur is a fourth axis.
      const Vec3<T> more = mu * met_.blur_v - mv * met_.blur_u;
      determinant_ = determinant_ + dot(more, more);
      xx = xx + met_.blur_u * met_.blur_u;
      xy = xy + met_.blur_u * met_.blur_v;
      yy = yy + met_.blur_v * met_.blur_v;
    }
    determinant_ = determinant_ + filter.all * (xx + yy);

    constexpr double kHalfLog2E = 0.5 / kLn2;
    const T a = sqrt(T(kHalfLog2E) * yy / determinant_);
    T drawn_opacity = opacity_;
    if (antialiased || grain > 0 || is_blurred())
      drawn_opacity = opacity_ * sqrt(max(kept_determinant_ / determinant_, T(kMinDeterminantRatio)));
    footprint_ = {sample.u,    sample.v, a, -a * xy / yy, sqrt(T(kHalfLog2E) / yy), log2(drawn_opacity),
                  sample.depth};
  }

  MSP_HD const Footprint<T>& footprint() const { return footprint_; }
  MSP_HD const Vec3<T>& scale() const { return scale_; }
  MSP_HD const T& opacity() const { return opacity_; }

  // As in math/range.h, for a lens whose depths are distances.
  MSP_HD Vec3<T> plane() const {
    const Tilt tilt = find_tilt();
    const T inverse = T(1) / footprint_.depth;
    return {inverse, -tilt.slope_u * inverse * inverse, -tilt.slope_v * inverse * inverse};
  }

  MSP_HD Ellipsoid<T> backward(const FootprintGradient<T>& d, const T& d_depth = T(0),
                               const Vec3<T>* d_plane = nullptr) const {
    const Footprint<T>& f = footprint_;
    const Vec3<T> mu = local_u_ * scale_, mv = local_v_ * scale_;
    const Vec3<T> mt = mu * f.a + mv * f.b, ms = mv * f.c;
    constexpr double kMomentFactor = 4 * kLn2 * kLn2;
    T diagonal{};
    Vec3<T> d_mu, d_mv;
    if (antialiased_ || is_blurred()) {
      const auto unclamped = kept_determinant_ > determinant_ * T(kMinDeterminantRatio);
      const T d_kept = select(unclamped, d.g / kept_determinant_, T(0)),
              bold(antialiased_ ? 0 : kFilterVariance);
      const Vec3<T> normal = cross(mu, mv);
      d_mu = (cross(mv, normal) + mu * bold) * d_kept;
      d_mv = (cross(normal, mu) + mv * bold) * d_kept;
      diagonal = select(unclamped, T(-2 * kLn2) * d.g, T(0));
    }
    const T tt = T(kMomentFactor) * d.tt + diagonal, ts = T(kMomentFactor) * d.ts;
    const T ss = T(kMomentFactor) * d.ss + diagonal;
    const Vec3<T> d_mt = mt * tt + ms * ts, d_ms = mt * ts + ms * ss;
    d_mu = d_mu + d_mt * f.a;
    d_mv = d_mv + d_mt * f.b + d_ms * f.c;

    LensSample<T> d_sample{T(2 * kLn2) * f.a * d.t, T(2 * kLn2) * (f.b * d.t + f.c * d.s), d_depth};
    Vec3<T> d_log_scale, d_turn, d_point;
    if (d_plane != nullptr) {
      const Vec3<T> own = plane();
      const Tilt tilt = find_tilt();
      const auto [bu, bv] = tilt.solve(d_plane->y * -own.x * own.x, d_plane->z * -own.x * own.x);
      const Vec3<T> along = tilt.local * scale_, d_along = mu * bu + mv * bv;
      const Vec3<T> unexplained = along - mu * tilt.slope_u - mv * tilt.slope_v;
      d_mu = d_mu + unexplained * bu - d_along * tilt.slope_u;
      d_mv = d_mv + unexplained * bv - d_along * tilt.slope_v;
      d_sample.u = d_sample.u - own.y * d_plane->x;
      d_sample.v = d_sample.v - own.z * d_plane->x;
      d_sample.depth = d_sample.depth - own.x * (T(2) * dot(own, *d_plane) - own.x * d_plane->x);
      d_log_scale = d_along * along;
      const Vec3<T> d_local = d_along * scale_;
      d_turn = cross(d_local, tilt.local);
      d_point = camera_rotation_ * (rotation_ * (d_local - tilt.local * dot(tilt.local, d_local))) * own.x;
    }
    const Vec3<T> d_local_u = d_mu * scale_, d_local_v = d_mv * scale_;
    d_sample.du = camera_rotation_ * (rotation_ * d_local_u);
    d_sample.dv = camera_rotation_ * (rotation_ * d_local_v);
    d_point = d_point + (flow_.is_timed ? met_.backward(lens_, flow_, d_sample)
                                        : lens_.project_backward(met_.point, d_sample));
    return {d_point * camera_rotation_, d_log_scale + d_mu * mu + d_mv * mv, d.g * (T(1) - opacity_),
            rotation_backward(quaternion_, d_turn + cross(d_local_u, local_u_) + cross(d_local_v, local_v_))};
  }

 private:
  // How the splat's mean depth changes across the image. The filter has no part in it, so a flat splat has
  // the slope of its own plane however small it is.
  struct Tilt {
    Vec3<T> local;  // The line of sight, along the splat's axes.
    T xx, xy, yy, per_determinant;
    T slope_u{}, slope_v{};

    MSP_HD std::array<T, 2> solve(const T& x, const T& y) const {
      return {(yy * x - xy * y) * per_determinant, (xx * y - xy * x) * per_determinant};
    }
  };

  MSP_HD Tilt find_tilt() const {
    // In square pixels. It bounds the slope of a splat that is seen edge on.
    constexpr double kLeastVariance = 1e-2;
    const Vec3<T> mu = local_u_ * scale_, mv = local_v_ * scale_, normal = cross(mu, mv);
    const T xx = dot(mu, mu) + T(kLeastVariance), yy = dot(mv, mv);
    Tilt tilt{met_.point * camera_rotation_ * rotation_ * (T(1) / footprint_.depth), xx, dot(mu, mv),
              yy + T(kLeastVariance), T(1) / (dot(normal, normal) + T(kLeastVariance) * (xx + yy))};
    const Vec3<T> along = tilt.local * scale_;
    const auto [slope_u, slope_v] = tilt.solve(dot(along, mu), dot(along, mv));
    tilt.slope_u = slope_u;
    tilt.slope_v = slope_v;
    return tilt;
  }

  MSP_HD bool is_blurred() const { return flow_.is_timed && flow_.blur > 0; }

  Policy lens_;
  Flow flow_;
  Mat3<T> camera_rotation_;
  bool antialiased_;
  Quat<T> quaternion_;
  Meeting<T> met_;
  Mat3<T> rotation_;
  Vec3<T> scale_;
  Vec3<T> local_u_, local_v_;  // The derivatives of u and v along the splat's own axes.
  T opacity_{}, determinant_{};
  T kept_determinant_{};  // Of the part of the covariance that opacity is not lowered for.
  Footprint<T> footprint_;
};

}  // namespace msp
