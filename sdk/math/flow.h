// How a splat crosses the image while a shutter is open. A rolling shutter meets each splat at a time of its
// own, and shears it as it passes: so to first order the splat is still a Gaussian, and binning and blending
// need not know.
#pragma once

#include "math/curved.h"

namespace msp {

struct Flow {
  bool is_timed = false;  // Whether the shutter takes any time.
  // A pixel is taken at at_corner + per_column u + per_row v seconds, which is held to within `furthest` of
  // 0.
  float at_corner = 0, per_column = 0, per_row = 0, furthest = 0;
  float blur = 0;        // The exposure's standard deviation, in seconds.
  Vec3f velocity, spin;  // The camera's, along its own axes, relative to the splats.
  // The middle of the image, and the reciprocals of half its width and height.
  float middle_u = 0, middle_v = 0, per_half_width = 0, per_half_height = 0;
};

// A point as the shutter meets it, in the camera's frame.
template <class T>
struct Meeting {
  Vec3<T> point, drift;  // Where it is then, and its velocity.
  T time{};
  Vec3<T> lateness;  // The gradient of that time by the point.
  T blur_u{}, blur_v{};

  // `sample` is the point's at time 0, and becomes that of the meeting, with the shear in its Jacobian.
  template <class Policy>
  MSP_HD void find(const Policy& lens, const Flow& flow, LensSample<T>& sample) {
    // A splat that nearly keeps up with the shutter is stretched no more than this.
    constexpr double kMostStretch = 4;
    const Vec3<T> spin = cast<T>(flow.spin), start = point;
    const Vec3<T> first_drift = cross(start, spin) - cast<T>(flow.velocity), bend = cross(first_drift, spin);
    drift = first_drift;
    const auto sweep = [&] { return sample.du * T(flow.per_column) + sample.dv * T(flow.per_row); };
    const auto stretch = [&] { return T(1) / max(T(1) - dot(sweep(), drift), T(1 / kMostStretch)); };
    const int rounds = flow.furthest > 0 ? 2 : 0;
    MSP_NO_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const T wanted = T(flow.at_corner) + T(flow.per_column) * sample.u + T(flow.per_row) * sample.v;
      time = clamp(time + (wanted - time) * stretch(), T(-flow.furthest), T(flow.furthest));
      drift = first_drift + bend * time;
      point = start + (first_drift + drift) * (T(0.5) * time);
      sample = lens.project(point);
    }
    // Beside the camera, speeds in pixels grow without bound and would smear a splat across the view. So the
    // shear and the blur fade out between these many half images from the middle.
    constexpr double kWhole = 1.3, kGone = 1.6;
    const T out = max(abs(sample.u - T(flow.middle_u)) * T(flow.per_half_width),
                      abs(sample.v - T(flow.middle_v)) * T(flow.per_half_height));
    const T gain = stretch() * clamp((T(kGone) - out) * T(1 / (kGone - kWhole)), T(0), T(1));
    lateness = sweep() * gain;
    const T speed_u = dot(sample.du, drift), speed_v = dot(sample.dv, drift);
    const T spread = T(flow.blur) * gain;
    blur_u = speed_u * spread;
    blur_v = speed_v * spread;
    sample.du = sample.du + lateness * speed_u;
    sample.dv = sample.dv + lateness * speed_v;
  }

  // The gradient by the point at time 0. The shear and the blur are taken as fixed: they change across a
  // splat only by its size in radians.
  template <class Policy>
  MSP_HD Vec3<T> backward(const Policy& lens, const Flow& flow, LensSample<T> d) const {
    d.du = d.du + drift * dot(lateness, d.du);
    d.dv = d.dv + drift * dot(lateness, d.dv);
    const Vec3<T> d_point = lens.project_backward(point, d), met = d_point + lateness * dot(drift, d_point);
    return met + cross(cast<T>(flow.spin), met) * time;
  }
};

}  // namespace msp
