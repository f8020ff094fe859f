// JPEG and PNG files. They are recognised by content, not by name. Everything here is thread-safe.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "core/image.h"
#include "math/lens.h"
#include "math/scalar.h"

namespace msp {

// Reads the header alone.
ImageSize read_image_size(const std::filesystem::path& file);

// The pixels as they are stored: EXIF orientation, gamma and colour profiles are ignored.
Image decode_image(const std::filesystem::path& file);

// The levels of a 16-bit grey PNG, whose size read_image_size() has given.
std::vector<std::uint16_t> decode_grey_png(const std::filesystem::path& file, ImageSize size);

// For a cast to truncate. NaN becomes `low`.
inline float rounded(float value, float low, float high) { return clamp(value, low, high) + 0.5F; }

// An opaque image, where level_at(3 * pixel + channel) is held within 0 to 1. NaN becomes 0.
template <class LevelAt>
Image image_of_levels(ImageSize size, const LevelAt& level_at) {
  Image image{size.width, size.height, std::vector<Rgba8>(std::size_t{size.width} * size.height)};
  const auto byte = [&](std::size_t index) { return std::uint8_t(rounded(level_at(index) * 255, 0, 255)); };
  for (std::size_t i = 0; i < image.pixels.size(); ++i)
    image.pixels[i] = {byte(3 * i), byte(3 * i + 1), byte(3 * i + 2)};
  return image;
}

// Quality 95, without chroma subsampling. What is transparent comes out black. `file` is for messages.
std::vector<std::byte> encode_jpeg(const std::filesystem::path& file, const Image& image);

// These replace the file atomically; its folder must exist.
// 8-bit colour. The file has an alpha channel only if some pixel is not opaque.
void write_png(const std::filesystem::path& file, const Image& image);
// 16-bit grey, in rows from the top.
void write_png(const std::filesystem::path& file, ImageSize size, std::span<const std::uint16_t> grey);
// What encode_jpeg() gives.
void write_jpeg(const std::filesystem::path& file, const Image& image);

}  // namespace msp
