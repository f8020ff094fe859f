#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/error.h"
#include "core/image.h"
#include "core/monitor.h"
#include "math/camera.h"

namespace msp {

struct Photo {
  std::string name;  // UTF-8: a relative path with '/' between folders, and no "..".
  Camera camera;     // For the pixels as they are stored.
  // A function is called whenever the pixels are needed, from any thread.
  std::variant<std::filesystem::path, std::shared_ptr<const Image>, std::function<Image()>> source;
};

struct SeedPoint {
  Vec3d position;
  Rgba8 colour;
};

// Posed photos and sparse points, in the frame and units of the input.
struct Capture {
  std::string origin;         // What messages call it: its path, if it has one.
  std::vector<Photo> photos;  // Sorted by name.
  std::vector<SeedPoint> points;
  std::uint64_t camera_count = 0;  // Distinct calibrations.
};

// Recognises the layout from what the folder or file holds. Reads the photos' headers, but no pixels.
Capture open_capture(const std::filesystem::path& path, const Monitor& monitor);

// Checks a capture, sorts its photos by name and counts its calibrations. open_capture() has done this; one
// that a host built in memory needs it before use. Fails with `blame`, naming the photo or point at fault.
void finish_capture(Capture& capture, Status blame = Status::argument);

// Whether the photo at this index of Capture::photos is kept out of training. A holdout of 0 keeps none out.
inline bool is_held_out(std::size_t index, std::uint32_t holdout) {
  return holdout != 0 && index % holdout == 0;
}

// The camera of the image that load_photo() gives.
Camera downscaled(const Camera& camera, std::uint32_t downscale);
// Averages over area.
Image shrunk(const Image& image, ImageSize size);
// Decodes a photo and shrinks it to max(1, round(size / downscale)). Thread-safe.
Image load_photo(const Photo& photo, std::uint32_t downscale);

}  // namespace msp
