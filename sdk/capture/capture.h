#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "capture/photo.h"
#include "core/error.h"
#include "core/monitor.h"
#include "math/georeference.h"

namespace msp {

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
  std::vector<SeedPoint> lidar;    // Measured points, which seed training and supervise its depths.
  std::optional<Georeference> georeference;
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

}  // namespace msp
