#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace msp {

// The longest side, in pixels, of a photo or a frame.
inline constexpr std::uint32_t kMaxImageSide = 16384;

// Colour is in the photo's own (sRGB) encoding, premultiplied by alpha.
struct Rgba8 {
  std::uint8_t r = 0, g = 0, b = 0, a = 255;
  bool operator==(const Rgba8&) const = default;
  constexpr bool is_ignored() const { return a == 0 && r != 0; }
};

// A masked pixel, which is neither trained on nor scored. No premultiplied colour looks like it.
inline constexpr Rgba8 kIgnoredPixel{255, 0, 0, 0};

struct Image {
  std::uint32_t width = 0, height = 0;
  std::vector<Rgba8> pixels;  // Rows from the top, with no padding.
};

// The most cells along a side of the depth map that a step takes.
inline constexpr std::uint32_t kMaxDepthSide = 256;

// Measured depths over the whole of a photo, at a size of its own. They are as the photo's lens counts them.
struct DepthMap {
  std::uint32_t width = 0, height = 0;
  std::vector<float> depths;  // Rows from the top. 0 where there is none.

  // x and y are shares of the width and height, at least 0 and below 1.
  std::size_t index(double x, double y) const {
    return std::size_t(y * height) * width + std::size_t(x * width);
  }
};

}  // namespace msp
