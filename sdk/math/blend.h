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
  T alpha;  // Both are 0 if the splat is not drawn at this pixel.
  T weight;
};

// Puts one more splat behind those so far. `transmittance` starts at 1, and is 0 once the pixel has ended.
template <class T>
MSP_HD Layer<T> add_layer(const T& log2_alpha, T& transmittance) {
  const T alpha = select(log2_alpha >= T(kMinLog2Alpha), min(exp2(log2_alpha), T(kMaxAlpha)), T(0));
  const T remaining = transmittance - alpha * transmittance;
  const auto open = remaining >= T(kMinTransmittance);
  const T drawn = select(open, alpha, T(0));
  const Layer<T> layer{drawn, drawn * transmittance};
  transmittance = select(open, remaining, T(0));
  return layer;
}

MSP_HD float expected_depth(float weighted_depths, float weights) {
  return weights > 0 ? weighted_depths / weights : 0;
}

// The loss's gradient by ln alpha. The backward pass also runs front to back. `shade` is the splat's colour
// dotted with the pixel's gradient; `behind` starts as the same for the blended colour, and loses each layer.
template <class T>
MSP_HD T layer_backward(const Layer<T>& layer, const T& shade, T& behind) {
  const T own = layer.weight * shade;
  behind = behind - own;
  return select(layer.alpha < T(kMaxAlpha), own - behind * (layer.alpha / (T(1) - layer.alpha)), T(0));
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
