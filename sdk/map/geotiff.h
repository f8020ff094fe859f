// Writes tiled GeoTIFF files. libtiff would bring eight codec libraries with it for this.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "core/file.h"

namespace msp {

// A grid of square pixels with north up.
struct Raster {
  std::uint32_t width = 0, height = 0;
  double west = 0, north = 0, pixel = 1;  // In the system's units.
  int code = 0;                           // EPSG's, of a projected system; 0 for none.
};

class GeoTiff {
 public:
  // Each takes four bytes. Colour is not premultiplied.
  enum class Pixel : std::uint8_t { rgba8, height32 };
  static constexpr std::uint32_t kTileSide = 256;
  static constexpr float kNoHeight = -9999;

  GeoTiff(const std::filesystem::path& path, const Raster& raster, Pixel pixel);

  Pixel pixel() const { return pixel_; }
  // Compresses the rows of a whole tile, for add_tile(). Thread-safe.
  std::vector<std::byte> pack(std::vector<std::uint32_t> pixels) const;
  // Each tile once, in any order.
  void add_tile(std::uint32_t column, std::uint32_t row, std::span<const std::byte> packed);
  // Completes the file: as a BigTIFF if it would be longer than `most_classic_bytes`.
  void finish(std::uint64_t most_classic_bytes = UINT32_MAX);
  // Gives the finished file its name.
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
  Raster raster_;
  Pixel pixel_;
  std::vector<std::uint64_t> offsets_;
  std::vector<std::uint32_t> lengths_;
};

}  // namespace msp
