// The training loss at one pixel of one channel: L1 and SSIM. x is the render and y the photo.
#pragma once

#include <array>

#include "math/vector.h"

namespace msp {

inline constexpr int kSsimRadius = 5;
inline constexpr int kSsimTaps = 2 * kSsimRadius + 1;

// A Gaussian of sigma 1.5 that sums to 1.
constexpr float ssim_weight(int tap) {
  switch (tap < kSsimRadius ? kSsimRadius - tap : tap - kSsimRadius) {
    case 0:
      return 0.26601172486F;
    case 1:
      return 0.21300553771F;
    case 2:
      return 0.10936068951F;
    case 3:
      return 0.03600077213F;
    case 4:
      return 0.00759875814F;
    default:
      return 0.00102838008F;
  }
}

// The means under the window of x, y, x^2 + y^2 and x y.
template <class T>
using WindowMeans = std::array<T, 4>;

// SSIM's derivatives by the means of x, x^2 + y^2 and x y.
template <class T>
using SsimSlopes = std::array<T, 3>;

template <class T>
MSP_HD WindowMeans<T> window_terms(const T& x, const T& y) {
  return {x, y, x * x + y * y, x * y};
}

template <class T, std::size_t Count>
MSP_HD void add_weighted(std::array<T, Count>& sums, float weight, const std::array<T, Count>& terms) {
  MSP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) sums[i] = sums[i] + T(weight) * terms[i];
}

template <class T>
struct Ssim {
  T value;
  SsimSlopes<T> slopes;
};

template <class T>
MSP_HD Ssim<T> ssim(const WindowMeans<T>& mean) {
  constexpr double kC1 = 0.01 * 0.01, kC2 = 0.03 * 0.03;
  const auto& [x, y, squares, product] = mean;
  const T cross_term = x * y, square_term = x * x + y * y;
  const T luminance = T(2) * cross_term + T(kC1), structure = T(2) * (product - cross_term) + T(kC2);
  const T inverse_brightness = T(1) / (square_term + T(kC1));
  const T inverse_contrast = T(1) / (squares - square_term + T(kC2));
  const T inverse = inverse_brightness * inverse_contrast, value = luminance * structure * inverse;
  return {
      value,
      {T(2) * (y * (structure - luminance) * inverse - x * value * (inverse_brightness - inverse_contrast)),
       -value * inverse_contrast, T(2) * luminance * inverse}};
}

// This channel's third of the pixel's loss.
template <class T>
MSP_HD T channel_loss(const T& x, const T& y, const T& ssim_value, float ssim_share) {
  return T((1 - ssim_share) / 3) * abs(x - y) + T(ssim_share / 3) * (T(1) - ssim_value);
}

// The gradient of the whole image's loss by x. `blurred` holds the slopes' means under the window.
template <class T>
MSP_HD T channel_gradient(const T& x, const T& y, const SsimSlopes<T>& blurred, float ssim_share) {
  const T sign = select(x > y, T(1), select(x < y, T(-1), T(0)));
  return T((1 - ssim_share) / 3) * sign -
         T(ssim_share / 3) * (blurred[0] + T(2) * x * blurred[1] + y * blurred[2]);
}

// A channel of a premultiplied 8-bit photo over the background.
MSP_HD float photo_channel(int value, int alpha, float background) {
  return (float(value) + float(255 - alpha) * background) * (1.0F / 255);
}

template <class Pixel>
MSP_HD Vec3f colour_over(const Pixel& pixel, const Vec3f& background) {
  return {photo_channel(pixel.r, pixel.a, background.x), photo_channel(pixel.g, pixel.a, background.y),
          photo_channel(pixel.b, pixel.a, background.z)};
}

}  // namespace msp
