#pragma once

#include <cstdint>
#include <vector>

namespace msp {

// The longest side, in pixels, of a photo or a frame.
inline constexpr std::uint32_t kMaxImageSide = 16384;

// Colour is in the photo's own (sRGB) encoding, premultiplied by alpha.
struct Rgba8 {
  std::uint8_t r = 0, g = 0, b = 0, a = 255;
  bool operator==(const Rgba8&) const = default;
};

struct Image {
  std::uint32_t width = 0, height = 0;
  std::vector<Rgba8> pixels;  // Rows from the top, with no padding.
};

}  // namespace msp
