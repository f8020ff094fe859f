#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace msp::sog {

inline constexpr std::uint64_t kMaxSide = 16383;  // Of a WebP image.

// In the order of libwebp's words. Alpha is data like the rest.
struct Pixel {
  std::uint8_t b = 0, g = 0, r = 0, a = 255;

  std::uint8_t& operator[](int channel) { return channel == 0 ? r : (channel == 1 ? g : b); }
  std::uint8_t operator[](int channel) const { return channel == 0 ? r : (channel == 1 ? g : b); }
};

struct Picture {
  std::uint64_t width = 0, height = 0;
  std::vector<Pixel> pixels;  // Row by row.

  Picture() = default;
  Picture(std::uint64_t columns, std::uint64_t rows) : width(columns), height(rows), pixels(columns * rows) {}
};

// Fails, before decoding, if the image is lossy or its number of pixels is out of these bounds.
Picture decode_webp(std::span<const std::byte> bytes, std::uint64_t fewest, std::uint64_t most);
std::vector<std::byte> encode_webp(Picture picture);

// Images are held whole, so a SOG cannot stream. Fails if there are more splats than they can hold, or the
// memory is not free.
void check_room(std::uint64_t splats, std::uint64_t bytes_per_splat);

}  // namespace msp::sog
