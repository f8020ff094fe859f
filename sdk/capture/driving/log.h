// Driving logs, and what their readers share.
#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "capture/capture.h"

namespace msp {

struct DriveLog {
  std::filesystem::path path;    // What `read` takes.
  std::filesystem::path folder;  // Where its masks are looked for.
  // The photos have their files, and cameras of the size that the log states.
  Capture (*read)(const std::filesystem::path&, const CaptureOptions&, const Monitor&);
};

// The log that a folder holds or that a file belongs to. Fails if there are several.
std::optional<DriveLog> find_drive_log(const std::filesystem::path& path);

// A drive's own folder, such as 2011_09_26_drive_0048_sync.
Capture read_kitti(const std::filesystem::path& folder, const CaptureOptions& options,
                   const Monitor& monitor);
// A scene's JSON.
Capture read_dgp(const std::filesystem::path& file, const CaptureOptions& options, const Monitor& monitor);
// The folder of tables, with or without the name of a scene after it.
Capture read_nuscenes(const std::filesystem::path& path, const CaptureOptions& options,
                      const Monitor& monitor);

// These place what a sensor recorded at a time, by the vehicle's track.
Photo photo_at(const Drive& drive, std::size_t camera, std::size_t frame, double time);
Sweep sweep_at(const Drive& drive, std::size_t lidar, std::size_t frame, double time);

// Sets each sensor's delay to the median of its recordings'.
void measure_delays(Capture& capture);

// From an actor whose track holds its labels, at least one and in any order. It is there for half a frame
// beyond them, or without limit where they reach an end of `labelled`, the rising times of the frames that
// have labels. One that moves no more than labels jitter gets one key, and is always there.
Actor tidied(Actor actor, std::span<const double> labelled);

// With the principal point moved from OpenCV's origin, the centre of a pixel, to its corner.
inline Lens from_opencv(Lens lens) {
  lens.cx += 0.5;
  lens.cy += 0.5;
  return lens;
}

// Fails as Status::corrupt if the drive has a fault.
void check_drive(const Drive& drive, const std::filesystem::path& place);
// Says how many of a sensor's files are missing, if any are.
void warn_of_gaps(const std::filesystem::path& place, std::size_t found, std::size_t expected,
                  const Monitor& monitor);

}  // namespace msp
