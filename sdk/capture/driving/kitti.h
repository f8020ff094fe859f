// The parts of KITTI's raw layout, which docs/driving-logs.md describes.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "capture/capture.h"
#include "capture/driving/survey.h"
#include "capture/driving/text.h"

namespace msp::kitti {

inline constexpr const char *kPoses = "oxts", *kRig = "rig.json", *kTracklets = "tracklet_labels.xml";
inline constexpr const char *kTimes = "timestamps.txt", *kStarts = "timestamps_start.txt",
                            *kEnds = "timestamps_end.txt";
inline constexpr const char *kCameraCalibration = "calib_cam_to_cam.txt",
                            *kImuToLidar = "calib_imu_to_velo.txt", *kLidarToCamera = "calib_velo_to_cam.txt";
// Tools look for colour from this camera on, so our logs start there.
inline constexpr std::size_t kFirstColourCamera = 2;

inline std::string camera_folder(std::size_t number, const char* kind = "image") {
  return fmt::format("{}_{:02}", kind, number);
}
inline std::string lidar_folder(std::size_t lidar) {
  return lidar == 0 ? "velodyne_points" : fmt::format("velodyne_points_{:02}", lidar);
}
inline std::string file_name(std::size_t number, std::string_view extension) {
  return fmt::format("{:010}{}", number, extension);
}

// The files in a sensor's `data`, by their numbers.
using Files = std::map<std::uint64_t, std::filesystem::path>;
Files files_of(const std::filesystem::path& sensor, std::initializer_list<std::string_view> extensions);
// The time of each of them, from a list.
std::map<std::uint64_t, Stamp> stamps_of(const Files& files, const std::filesystem::path& list);

// On the IMU, which is the vehicle's frame.
struct Calibration {
  Rigid lidar;
  std::vector<RigCamera> cameras;
};
// Of the cameras that have these numbers.
Calibration read_calibration(const std::filesystem::path& folder, std::span<const std::size_t> numbers);
void write_calibration(const std::filesystem::path& folder, const Drive& drive);

struct Journey {
  Track ego;  // East, north and up of where it starts.
  Georeference georeference;
};
Journey read_oxts(const Files& files, const std::map<std::uint64_t, Stamp>& stamps, const Stamp& origin);
// Fills a folder `data` with the vehicle's state at each frame.
void write_oxts(const std::filesystem::path& data, const Drive& drive,
                const std::optional<Georeference>& georeference);

// `frames` has the frame of each number that has one.
std::vector<Actor> read_tracklets(const std::filesystem::path& file, const Drive& drive, const Lidar& lidar,
                                  const std::map<std::uint64_t, std::size_t>& frames);
void write_tracklets(const std::filesystem::path& file, const Drive& drive);

// What one laser sweeps: z = height + slope * distance from the axis.
struct Cone {
  double height = 0, slope = 0;
};
// From the top down. Empty unless the sweeps are stored laser by laser, each anticlockwise from the front.
std::vector<Cone> find_cones(std::span<const Cloud> sweeps);
// Gives each point the beam of the nearest cone, if there are any.
Cloud with_beams(Cloud points, std::span<const Cone> cones);

struct Rig {
  Drive drive;
  std::optional<Georeference> georeference;
};
Rig read_rig(const std::filesystem::path& file);
void write_rig(const std::filesystem::path& file, const Rig& rig);

}  // namespace msp::kitti
