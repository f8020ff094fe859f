#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "core/image.h"
#include "math/camera.h"

namespace msp {

struct Photo {
  std::string name;  // UTF-8: a relative path with '/' between folders, and no "..".
  Camera camera;     // For the pixels as they are stored.
  // A function is called whenever the pixels are needed, from any thread.
  std::variant<std::filesystem::path, std::shared_ptr<const Image>, std::function<Image()>> source;
};

// The camera of the image that load_photo() gives.
Camera downscaled(const Camera& camera, std::uint32_t downscale);
// Averages over area.
Image shrunk(const Image& image, ImageSize size);
// Decodes a photo and shrinks it to max(1, round(size / downscale)). Thread-safe.
Image load_photo(const Photo& photo, std::uint32_t downscale);

}  // namespace msp
