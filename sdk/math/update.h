// The update stage: a splat's 2D gradient goes back through the projection and straight into Adam, so no
// array of parameter gradients exists. Here `Lanes` also has store(row, value).
#pragma once

#include "math/blend.h"
#include "math/range.h"
#include "math/rates.h"
#include "math/splat_view.h"

namespace msp {

inline constexpr double kAdamEpsilon = 1e-9;

// Zero in place of a value that is huge or not a number. One of those, in the 10^11 updates of a city, would
// leave a model that cannot be saved.
template <class T>
MSP_HD T tamed(const T& value) {
  return select(value * value < T(1e30), value, T(0));
}

template <class T>
MSP_HD Vec3<T> tamed(const Vec3<T>& v) {
  return {tamed(v.x), tamed(v.y), tamed(v.z)};
}

// What Adam keeps of the geometry and base colour, held in registers between one load and one store.
template <class T>
using CoreRows = std::array<T, row::higher_sh>;

template <class T, class Lanes>
MSP_HD CoreRows<T> load_core(const Lanes& lanes, int first_row) {
  CoreRows<T> values;
  MSP_UNROLL
  for (int r = 0; r < row::higher_sh; ++r) values[r] = lanes.load(first_row + r);
  return values;
}

// The higher SH bands keep no moments. Over a band, the squared basis has the same mean in every direction,
// and it is the base colour's: so the base colour's second moment serves them all, and unlike one for each
// coefficient it does not depend on the world's axes. Without momentum their steps also stay larger than the
// rounding of a half.
// `step` is the change for each channel, over the basis. Adds to the gradient by the basis.
template <int Band, class T, class Lanes>
MSP_HD void update_sh_band(Lanes& splats, const ShValues<T>& basis, const Vec3<T>& d_colour,
                           const Vec3<T>& step, ShValues<T>& d_basis) {
  constexpr int kFirst = Band * Band, kRows = 3 * (2 * Band + 1), kFirstRow = row::sh + 3 * kFirst;
  // Loading all before storing any keeps many loads in flight.
  std::array<T, kRows> values;
  MSP_UNROLL
  for (int i = 0; i < kRows; ++i) values[i] = splats.load(kFirstRow + i);
  MSP_UNROLL
  for (int i = 0; i < kRows; ++i) {
    const int k = kFirst + i / 3, channel = i % 3;
    d_basis[k] = d_basis[k] + values[i] * d_colour[channel];
    splats.store(kFirstRow + i, values[i] - step[channel] * basis[k]);
  }
}

template <class T, class Policy>
MSP_HD void add_penalties(const Projection<T, Policy>& projection, const T& weight, const T& distance,
                          const UpdateRates& rates, Ellipsoid<T>& d_splat) {
  T by_log_opacity = T(rates.opacity_penalty) * projection.opacity();
  if (rates.clear_depth > 0) {
    const T nearness = max(T(1) - projection.footprint().depth / T(rates.clear_depth), T(0));
    by_log_opacity = by_log_opacity + T(rates.near_penalty) * nearness * weight;
  }
  d_splat.opacity = d_splat.opacity + by_log_opacity * (T(1) - projection.opacity());
  d_splat.log_scale = d_splat.log_scale + projection.scale() * (T(rates.size_penalty) / distance);
}

// A splat's centre is held to the depth that was measured where it lands, as much as the splat shows. That
// asks more than a match of the blended depth would, and needs nothing of the blend.
template <class T>
struct DepthGradient {
  T depth{}, log_opacity{};

  DepthGradient() = default;
  MSP_HD DepthGradient(const T& own, const T& measured, const T& distance, const T& weight,
                       const UpdateRates& rates) {
    // Shares of the distance. Within the first the pull eases off; past the second is another surface.
    constexpr double kNoise = 0.01, kSameSurface = 0.1;
    const T error = select(measured > T(0), (own - measured) / distance, T(0));
    const T pull = select(abs(error) < T(kSameSurface), clamp(error * T(1 / kNoise), T(-1), T(1)), T(0));
    depth = T(rates.depth_penalty) * weight * pull / distance;
    log_opacity = select(error < T(-kSameSurface), T(rates.obstruction_penalty) * weight, T(0));
  }
};

template <class T, class Lanes>
MSP_HD void add_statistics(Lanes& optimiser, const SplatGradient<T>& d, const Footprint<T>& footprint) {
  const T views = optimiser.load(optimiser_row::views), weight = optimiser.load(optimiser_row::weight);
  const T tension = optimiser.load(optimiser_row::tension);
  optimiser.store(optimiser_row::views, views + T(1));
  optimiser.store(optimiser_row::weight, weight + tamed(d.weight));
  optimiser.store(optimiser_row::tension, tension + tamed(d.magnitude * sqrt(footprint.a * footprint.c)));
}

// An echo moves towards the mean of what its rays measured. It needs no moments.
template <class T, class Lanes>
MSP_HD void update_echo(Lanes& splats, const SplatGradient<T>& d, const UpdateRates& rates) {
  // In rays. A splat that fewer have met moves less.
  constexpr double kSureWeight = 0.5;
  const T step = T(rates.echo) / (d.colour.z + T(kSureWeight));
  MSP_UNROLL
  for (int channel = 0; channel < 2; ++channel) {
    const T moved = splats.load(row::echo + channel) - tamed(d.colour[channel] * step);
    splats.store(row::echo + channel, clamp(moved, T(0), T(1)));
  }
}

// From the sums of a pass over ranges, those of the loss. The size of its gradient stands for a splat's
// weight.
template <class T>
MSP_HD SplatGradient<T> weighted_for_ranges(const SplatGradient<T>& d, const UpdateRates& rates) {
  const T k(rates.range_weight);
  const FootprintGradient<T>& f = d.footprint;
  return {{f.g * k, f.t * k, f.s * k, f.tt * k, f.ts * k, f.ss * k},
          d.colour * (k * T(kPlaneGradientUnit)),
          d.magnitude * k,
          d.magnitude * k};
}

// `colour` is what projection gave, and `measured_depth` is 0 if there is none. Keeps the splat within
// `bound`. Returns the splat's part of the camera's gradient.
template <class T, class SplatLanes, class OptimiserLanes, class Policy>
MSP_HD CameraGradient<T> update_splat(SplatLanes& splats, OptimiserLanes& optimiser,
                                      const ViewConstants<Policy>& view, const Vec3f& offset,
                                      const PageBound& bound, const Vec3<T>& colour,
                                      const SplatGradient<T>& sums, const T& measured_depth,
                                      const UpdateRates& rates) {
  if (view.shows == Shows::echoes) {
    update_echo(splats, sums, rates);
    return {};
  }
  const bool fits_ranges = view.shows == Shows::ranges;
  const SplatGradient<T> d = fits_ranges ? weighted_for_ranges(sums, rates) : sums;
  const Ellipsoid<T> splat = load_ellipsoid<T>(splats, offset);
  const CoreRows<T> values = load_core<T>(splats, 0);
  const CoreRows<T> first = load_core<T>(optimiser, optimiser_row::first_moment);
  CoreRows<T> second = load_core<T>(optimiser, optimiser_row::second_moment);
  const T updates = optimiser.load(optimiser_row::updates) + T(1);

  const Projection<T, Policy> projection = project(splat, view);
  const Vec3<T> sight = sightline(splat.position, view);
  const T distance = length(sight);
  const Vec3<T> direction = sight * (T(1) / distance);
  const Vec3<T> d_colour = fits_ranges ? Vec3<T>{}
                                       : Vec3<T>{select(colour.x > T(0), tamed(d.colour.x), T(0)),
                                                 select(colour.y > T(0), tamed(d.colour.y), T(0)),
                                                 select(colour.z > T(0), tamed(d.colour.z), T(0))};
  const DepthGradient<T> d_measured =
      rates.depth_penalty > 0
          ? DepthGradient<T>(projection.footprint().depth, measured_depth, distance, d.weight, rates)
          : DepthGradient<T>();
  Ellipsoid<T> d_splat =
      projection.backward(d.footprint, d_measured.depth, fits_ranges ? &d.colour : nullptr);
  d_splat.opacity = d_splat.opacity + d_measured.log_opacity * (T(1) - projection.opacity());
  // Moving the camera is moving the splat the other way.
  const CameraGradient<T> d_camera{
      tamed((cross(splat.position, d_splat.position) + turn_gradient(splat.rotation, d_splat.rotation)) *
            T(-1)),
      tamed(d_splat.position * T(-1))};
  add_penalties(projection, d.weight, distance, rates, d_splat);
  add_statistics(optimiser, d, projection.footprint());
  optimiser.store(optimiser_row::updates, updates);

  // Bias correction follows the splat's own count, so a splat that few views hold is not slowed.
  const T first_correction = T(1) / (T(1) - exp2(updates * log2(T(rates.beta1))));
  const T second_correction = T(1) / (T(1) - exp2(updates * log2(T(rates.beta2))));
  CoreRows<T> gradient, step;
  const auto& [d_w, d_x, d_y, d_z] = d_splat.rotation;
  gradient[row::opacity] = d_splat.opacity;
  gradient[row::rotation] = d_w;
  gradient[row::rotation + 1] = d_x;
  gradient[row::rotation + 2] = d_y;
  gradient[row::rotation + 3] = d_z;
  MSP_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    gradient[row::log_scale + axis] = d_splat.log_scale[axis];
    gradient[row::sh + axis] = T(sh::k0) * d_colour[axis];
  }
  MSP_UNROLL
  for (int r = row::log_scale; r < row::higher_sh; ++r) {
    gradient[r] = tamed(gradient[r]);
    second[r] = T(rates.beta2) * second[r] + T(1 - rates.beta2) * gradient[r] * gradient[r];
    step[r] = first_correction / (sqrt(second[r] * second_correction) + T(kAdamEpsilon));
  }

  if (view.sh_degree >= 1) {
    const ShValues<T> basis = sh_basis(direction);
    const Vec3<T> sh_step = Vec3<T>{step[row::sh], step[row::sh + 1], step[row::sh + 2]} * d_colour *
                            (T(rates.higher_sh) / first_correction);
    ShValues<T> d_basis{};
    update_sh_band<1>(splats, basis, d_colour, sh_step, d_basis);
    if (view.sh_degree >= 2) update_sh_band<2>(splats, basis, d_colour, sh_step, d_basis);
    if (view.sh_degree >= 3) update_sh_band<3>(splats, basis, d_colour, sh_step, d_basis);
    if (view.lens.parallel_distance() == 0) {
      d_splat.position = d_splat.position + sh_basis_backward(direction, distance, d_basis);
    }
  }
  MSP_UNROLL
  for (int r = row::position; r < row::position + 3; ++r) {
    gradient[r] = tamed(d_splat.position[r]);
    second[r] = T(rates.beta2) * second[r] + T(1 - rates.beta2) * gradient[r] * gradient[r];
    step[r] = first_correction / (sqrt(second[r] * second_correction) + T(kAdamEpsilon));
  }

  const T max_log_scale = min(log2(distance * T(rates.max_size)) * T(kLn2), T(bound.max_log_scale));
  MSP_UNROLL
  for (int r = 0; r < row::higher_sh; ++r) {
    const T moment = T(rates.beta1) * first[r] + T(1 - rates.beta1) * gradient[r];
    const T move = step[r] * moment;
    optimiser.store(optimiser_row::first_moment + r, moment);
    optimiser.store(optimiser_row::second_moment + r, second[r]);
    if (r < row::log_scale) {
      splats.store(r,
                   clamp(values[r] - T(rates.position) * distance * move, T(bound.min[r]), T(bound.max[r])));
    } else if (r < row::opacity) {
      splats.store(r, min(values[r] - T(rates.log_scale) * move, max_log_scale));
    } else {
      const float rate =
          r == row::opacity ? rates.opacity : (r < row::sh ? rates.rotation : rates.base_colour);
      splats.store(r, values[r] - T(rate) * move);
    }
  }
  return d_camera;
}

}  // namespace msp
