// Front-to-back blending of one pixel, and its gradient. Colours here have the background subtracted, so
// that pixel = background + sum of weight times colour, and the final transmittance is never needed.
#pragma once

#include "math/footprint.h"

namespace msp {

inline constexpr double kMaxAlpha = 0.99;
// A splat that would leave less light than this ends the pixel, and is not drawn.
inline constexpr double kMinTransmittance = 1e-4;

template <class T>
struct Layer {
  T weight;                       // 0 if the splat is not drawn at this pixel.
  T transmittance;                // Behind it.
  decltype(T() < T()) is_pliant;  // Whether the pixel is still open, and alpha is not clamped.
};

template <class T>
MSP_HD auto is_open(const T& transmittance) {
  return transmittance >= T(kMinTransmittance);
}

// 0 if it is too faint to be drawn.
template <class T>
MSP_HD T alpha_of(const T& log2_alpha) {
  return select(log2_alpha >= T(kMinLog2Alpha), exp2(log2_alpha), T(0));
}

// Puts one more splat behind those so far. `transmittance` starts at 1. It only falls, so a pixel that is no
// longer open stays so.
template <class T>
MSP_HD Layer<T> add_layer(const T& alpha, T& transmittance) {
  const T weight = min(alpha, T(kMaxAlpha)) * transmittance;
  transmittance = transmittance - weight;
  const auto open = is_open(transmittance);
  return {select(open, weight, T(0)), transmittance, both(open, alpha < T(kMaxAlpha))};
}

// What a blend gives for a pixel besides its colour. Frame says what each means.
struct PixelDepths {
  float alpha, expected, median;
};

// On the way to those.
template <class T>
struct DepthSums {
  T alpha{}, weighted{}, median{};

  MSP_HD void add(const T& weight, const T& depth) {
    median = select(alpha < T(0.5), depth, median);
    alpha = alpha + weight;
    weighted = weighted + weight * depth;
  }
};

MSP_HD PixelDepths depths_of(const DepthSums<float>& sums) {
  return {sums.alpha, sums.alpha > 0 ? sums.weighted / sums.alpha : 0, sums.alpha < 0.5F ? 0 : sums.median};
}

// The loss's gradient by ln alpha. The backward pass also runs front to back. `shade` is the splat's colour
// dotted with the pixel's gradient; `behind` starts as the same for the blended colour, and loses each layer.
template <class T>
MSP_HD T layer_backward(const Layer<T>& layer, const T& shade, T& behind) {
  behind = behind - layer.weight * shade;
  return select(layer.is_pliant, layer.weight * (shade - behind / layer.transmittance), T(0));
}

// What the backward blend sums over a splat's pixels.
template <class T>
struct SplatGradient {
  FootprintGradient<T> footprint;
  Vec3<T> colour;
  T weight{};
  T magnitude{};  // Of the gradient by ln alpha.
};

}  // namespace msp
