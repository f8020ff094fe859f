// The projection stage for the splats in some lanes of a page. A back end supplies `Lanes`, whose
// load(row) gives a T: one lane on the GPU, a pack of them on the CPU.
#pragma once

#include "math/projection.h"
#include "math/spherical_harmonics.h"

namespace msp {

// A lens whose pixels are counted from the corner of a window. It projects as it does for the whole image, so
// windows join with no seam.
template <class Policy>
struct Windowed : Policy {
  float left = 0, top = 0;

  template <class T>
  MSP_HD LensSample<T> project(const Vec3<T>& point) const {
    LensSample<T> sample = Policy::project(point);
    sample.u = sample.u - T(left);
    sample.v = sample.v - T(top);
    return sample;
  }
};

// What a pass blends.
enum class Shows : std::uint8_t {
  colours,
  normals,
  echoes,
  // These two are planes, as in math/range.h. A label is a level one.
  ranges,
  labels,
};

MSP_HD bool are_planes(Shows shows) { return shows >= Shows::ranges; }

// How the camera stands to the splats of the world, or to those of one actor.
struct Stance {
  Mat3f rotation;
  Vec3f velocity, spin;  // As in Flow.
  float label = 0;
};

// What is the same for every splat of a view, or with take() for every splat of one stance.
template <class Policy>
struct ViewConstants {
  Policy lens;
  Mat3f rotation;
  ImageSize size;  // Of the window.
  float near_plane = 0;
  int sh_degree = 0;
  bool antialiased = false;
  Shows shows = Shows::colours;
  float far_plane = HUGE_VALF;
  float label = 0;
  Flow flow;

  MSP_HD void take(const Stance& stance) {
    rotation = stance.rotation;
    flow.velocity = stance.velocity;
    flow.spin = stance.spin;
    label = stance.label;
  }
};

template <class Lanes>
MSP_HD auto load_vector(const Lanes& lanes, int first_row) {
  return Vec3<decltype(lanes.load(0))>{lanes.load(first_row), lanes.load(first_row + 1),
                                       lanes.load(first_row + 2)};
}

// `offset` is the page's origin minus the camera's position.
template <class T, class Lanes>
MSP_HD Ellipsoid<T> load_ellipsoid(const Lanes& splats, const Vec3f& offset) {
  const Vec3<T> axis = load_vector(splats, row::rotation + 1);
  return {load_vector(splats, row::position) + cast<T>(offset),
          load_vector(splats, row::log_scale),
          splats.load(row::opacity),
          {splats.load(row::rotation), axis.x, axis.y, axis.z}};
}

template <class T, class Policy>
MSP_HD Projection<T, Policy> project(const Ellipsoid<T>& splat, const ViewConstants<Policy>& view,
                                     float grain = 0) {
  return {splat, view.lens, cast<T>(view.rotation), view.antialiased, grain, view.flow};
}

// False too if anything has overflowed to NaN.
template <class T, class Policy>
MSP_HD auto is_visible(const Footprint<T>& f, const ViewConstants<Policy>& view) {
  const T half_x = T(0.5F * float(view.size.width)), half_y = T(0.5F * float(view.size.height));
  const auto is_in_range = both(f.depth > T(view.near_plane), f.depth < T(view.far_plane));
  const auto drawn = both(both(is_in_range, f.log2_opacity >= T(kMinLog2Alpha)), f.a * f.c > T(0));
  return both(drawn, both(abs(f.u - half_x) < half_x - T(0.5) + f.half_width(),
                          abs(f.v - half_y) < half_y - T(0.5) + f.half_height()));
}

// The way to a splat, along which its colour is seen and by whose length it is moved.
template <class T, class Policy>
MSP_HD Vec3<T> sightline(const Vec3<T>& position, const ViewConstants<Policy>& view) {
  const float distance = view.lens.parallel_distance();
  return distance > 0 ? cast<T>(view.rotation.z * distance) : position;
}

template <class T, class Lanes, class Policy>
MSP_HD Vec3<T> splat_colour(const Lanes& splats, const Vec3<T>& position,
                            const Projection<T, Policy>& projection, const ViewConstants<Policy>& view) {
  if (view.shows == Shows::ranges) return projection.plane();
  if (view.shows == Shows::labels) return {T(view.label), T(0), T(0)};
  if (view.shows == Shows::echoes) return {splats.load(row::echo), splats.load(row::echo + 1), T(0)};
  const Vec3<T> direction = normalised(sightline(position, view));
  if (view.shows == Shows::normals) {
    const Vec3<T> normal = shortest_axis(load_ellipsoid<T>(splats, {}));
    // Along the camera's axes, which the world and the actors have in common.
    return cast<T>(view.rotation) * normal * select(dot(normal, direction) > T(0), T(-1), T(1));
  }
  const ShValues<T> basis = sh_basis(direction);
  Vec3<T> colour{T(sh::kOffset), T(sh::kOffset), T(sh::kOffset)};
  MSP_UNROLL
  for (int band = 0; band <= kMaxShDegree; ++band) {
    if (band > view.sh_degree) break;
    MSP_UNROLL
    for (int k = band * band; k < (band + 1) * (band + 1); ++k) {
      colour = colour + load_vector(splats, row::sh + 3 * k) * basis[k];
    }
  }
  return max(colour, Vec3<T>{});
}

}  // namespace msp
