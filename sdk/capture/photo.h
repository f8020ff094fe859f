#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "core/image.h"
#include "math/camera.h"

namespace msp {

// A 16-bit grey PNG.
struct DepthFile {
  std::filesystem::path path;
  double unit = 0;  // The depth of one level.
};

struct Photo {
  std::string name;  // UTF-8: a relative path with '/' between folders, and no "..".
  Camera camera;     // For the pixels as they are stored.
  // A function is called whenever the pixels are needed, from any thread.
  std::variant<std::filesystem::path, std::shared_ptr<const Image>, std::function<Image()>> source;
  std::filesystem::path
      mask;  // If not empty: an image of the same shape, black where the photo is to be ignored.
  std::variant<std::monostate, DepthFile, std::shared_ptr<const DepthMap>> depths;
  std::optional<std::uint32_t> frame;  // In a drive, with the index of its camera.
  std::uint32_t sensor = 0;
  bool mask_is_inverted = false;  // Black is then what counts.

  bool has_depths() const { return depths.index() != 0; }
};

// The camera of the image that load_photo() gives.
Camera downscaled(const Camera& camera, std::uint32_t downscale);
inline bool is_all_ignored(const Image& image) {
  return std::ranges::all_of(image.pixels, &Rgba8::is_ignored);
}

// Averages over area. A pixel is ignored if any that it covers is.
Image shrunk(const Image& image, ImageSize size);
// Decodes a photo, masks it and shrinks it to max(1, round(size / downscale)). Thread-safe.
Image load_photo(const Photo& photo, std::uint32_t downscale);

// With no depths, for an image of this size shrunk by this factor, or by more if kMaxDepthSide calls for it.
DepthMap blank_depth_map(ImageSize size, double factor);

// At most kMaxDepthSide a side, and empty if the photo has none. Thread-safe.
DepthMap load_depths(const Photo& photo);

// Whether one size can be the other one scaled, and rounded or trimmed a little.
bool has_like_shape(ImageSize a, ImageSize b);

}  // namespace msp
