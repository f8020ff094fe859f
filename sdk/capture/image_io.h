// JPEG and PNG files. They are recognised by content, not by name. Everything here is thread-safe.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "core/image.h"
#include "math/lens.h"

namespace msp {

// Reads the header alone.
ImageSize read_image_size(const std::filesystem::path& file);

// The pixels as they are stored: EXIF orientation, gamma and colour profiles are ignored.
Image decode_image(const std::filesystem::path& file);

// These replace the file atomically; its folder must exist.
// 8-bit colour. The file has an alpha channel only if some pixel is not opaque.
void write_png(const std::filesystem::path& file, const Image& image);
// 16-bit grey, in rows from the top.
void write_png(const std::filesystem::path& file, ImageSize size, std::span<const std::uint16_t> grey);
// Quality 95, without chroma subsampling. What is transparent comes out black.
void write_jpeg(const std::filesystem::path& file, const Image& image);

}  // namespace msp
