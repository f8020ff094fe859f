#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "capture/photo.h"
#include "capture/sweep.h"
#include "core/error.h"
#include "core/monitor.h"
#include "math/drive.h"
#include "math/georeference.h"

namespace msp {

struct SeedPoint {
  Vec3d position;
  Rgba8 colour;
};

// How well a georeference that was fitted to GPS agrees with it.
struct GpsFit {
  std::uint64_t photos = 0;  // Those whose positions counted; 0 if there was no fit.
  double rms = 0;            // Metres.
};

// Posed photos and sparse points, in the frame and units of the input.
struct Capture {
  std::string origin;         // What messages call it: its path, if it has one.
  std::vector<Photo> photos;  // Sorted by name.
  std::vector<SeedPoint> points;
  std::uint64_t camera_count = 0;  // Distinct calibrations.
  std::vector<SeedPoint> lidar;    // Measured points, which seed training and supervise its depths.
  std::optional<Georeference> georeference;
  GpsFit gps;
  // Of a driving log. Each photo's camera then has its time, shutter and velocity.
  std::optional<Drive> drive;
  std::vector<Sweep> sweeps;  // Sorted by frame.
};

struct CaptureOptions {
  std::string crs;  // That of the poses, if they are in map coordinates. It overrides any other georeference.
  std::vector<std::filesystem::path> lidar;
  std::uint64_t max_lidar_points = 4'000'000;
  bool align_lidar = true;  // Whether to correct a scan that is a little off the sparse points.
  bool runs_colmap = true;  // On a folder of bare photos. If not, that is refused.
};

// Recognises the layout from what the folder or file holds. Reads the photos' headers, but no pixels.
Capture open_capture(const std::filesystem::path& path, const Monitor& monitor,
                     const CaptureOptions& options = {});

// Checks a capture, sorts its photos by name and counts its calibrations. open_capture() has done this; one
// that a host built in memory needs it before use. Fails with `blame`, naming the photo or point at fault.
void finish_capture(Capture& capture, Status blame = Status::argument);

// What is kept out of training. A holdout of 0 keeps nothing out.
inline bool is_frame_held_out(std::uint32_t frame, std::uint32_t holdout) {
  return holdout != 0 && frame % holdout == holdout / 2;
}
inline bool is_held_out(std::size_t place_by_name, std::uint32_t holdout) {
  return holdout != 0 && place_by_name % holdout == 0;
}
inline bool is_held_out(const Capture& capture, std::size_t photo, std::uint32_t holdout) {
  const std::optional<std::uint32_t>& frame = capture.photos[photo].frame;
  return frame ? is_frame_held_out(*frame, holdout) : is_held_out(photo, holdout);
}

}  // namespace msp
