// A splat as the image sees it: all that binning and blending know of its shape.
#pragma once

#include <cstdint>

#include "math/lens.h"
#include "math/vector.h"

namespace msp {

inline constexpr int kTileSide = 16;                         // Pixels.
inline constexpr double kMinLog2Alpha = -7.994353436858858;  // Alpha below 1/255 is not drawn.

// At an offset (dx, dy) from the centre, alpha = 2^(log2_opacity - t^2 - s^2), where t = a dx + b dy and
// s = c dy. Unlike the usual conic, this Cholesky form stays positive in floats for needle-thin splats.
template <class T>
struct Footprint {
  T u{}, v{};
  T a{}, b{}, c{};
  T log2_opacity{};
  T depth{};

  // The greatest t^2 + s^2 that is drawn, with room for rounding.
  MSP_HD T reach_squared() const { return log2_opacity + T(1e-3 - kMinLog2Alpha); }
  MSP_HD T half_width() const { return sqrt(reach_squared() * (b * b + c * c)) / (a * c); }
  MSP_HD T half_height() const { return sqrt(reach_squared()) / c; }
};

// Sums over pixels of g, the loss's gradient by ln alpha, times 1, t, s, t^2, t s and s^2.
template <class T>
struct FootprintGradient {
  T g{}, t{}, s{}, tt{}, ts{}, ss{};
};

// Inclusive ranges of pixels or tiles.
struct Rectangle {
  int left = 0, top = 0, right = -1, bottom = -1;

  MSP_HD int width() const { return right - left + 1; }
  MSP_HD int height() const { return bottom - top + 1; }
  MSP_HD int area() const { return width() * height(); }
};

// The pixels that a footprint may draw, for one that projection found visible. Never empty.
MSP_HD Rectangle pixel_bounds(const Footprint<float>& f, ImageSize size) {
  const float half_width = f.half_width(), half_height = f.half_height();
  const auto last_x = float(size.width - 1), last_y = float(size.height - 1);
  const float left = clamp(f.u - half_width + 0.5F, 0.0F, last_x),
              top = clamp(f.v - half_height + 0.5F, 0.0F, last_y);
  return {int(left), int(top), int(clamp(f.u + half_width - 0.5F, left, last_x)),
          int(clamp(f.v + half_height - 0.5F, top, last_y))};
}

MSP_HD Rectangle tile_bounds(const Rectangle& pixels) {
  return {pixels.left / kTileSide, pixels.top / kTileSide, pixels.right / kTileSide,
          pixels.bottom / kTileSide};
}

constexpr ImageSize tile_grid(ImageSize size) {
  return {(size.width + kTileSide - 1) / kTileSide, (size.height + kTileSide - 1) / kTileSide};
}

constexpr std::uint32_t tile_count(ImageSize size) { return tile_grid(size).width * tile_grid(size).height; }

// Whether the footprint's ellipse meets the square of pixel centres with this side and top-left pixel.
MSP_HD bool touches(const Footprint<float>& f, int left, int top, int side) {
  const float x0 = float(left) + 0.5F - f.u, x1 = x0 + float(side - 1);
  const float y0 = float(top) + 0.5F - f.v, y1 = y0 + float(side - 1);
  // The nearest point lies on one of the two edges that face the centre.
  const float edge_x = clamp(0.0F, x0, x1), edge_y = clamp(0.0F, y0, y1);
  const float best_y = clamp(-f.a * f.b * edge_x / (f.b * f.b + f.c * f.c), y0, y1);
  const float best_x = clamp(-f.b * edge_y / f.a, x0, x1);
  const float t0 = f.a * edge_x + f.b * best_y, s0 = f.c * best_y;
  const float t1 = f.a * best_x + f.b * edge_y, s1 = f.c * edge_y;
  return min(t0 * t0 + s0 * s0, t1 * t1 + s1 * s1) <= f.reach_squared();
}

}  // namespace msp
