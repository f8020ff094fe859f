#include "synth/drive_rig.h"

#include <array>

#include "synth/photograph.h"
#include "synth/street_traffic.h"

namespace msp::synth {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

struct Mounting {
  const char* name;
  double yaw_degrees;
};
constexpr std::array<Mounting, 6> kMountings{
    {{"front", 0}, {"front_left", 45}, {"front_right", -45}, {"left", 90}, {"right", -90}, {"rear", 180}}};

// Written so that NaN fails.
void check_between(double value, double low, double high, const char* name) {
  if (!(value >= low && value <= high))
    fail(Status::argument, "{} must be from {} to {}, not {}", name, low, high, value);
}

std::vector<double> frame_times(const DriveOptions& options) {
  constexpr double kMostFrames = 100'000;
  check_between(options.length, 1, 50'000, "the length in metres");
  check_between(options.frame_rate, 1, 100, "the frame rate");
  const double count = max(std::round(options.length / kCruisingSpeed * options.frame_rate), 2.0);
  check_between(count, 2, kMostFrames, "the number of frames, which follows from the length and the rate,");
  std::vector<double> times(static_cast<std::size_t>(count));
  for (std::size_t frame = 0; frame < times.size(); ++frame)
    times[frame] = double(frame) / options.frame_rate;
  return times;
}

RigCamera roof_camera(const Mounting& mounting, const DriveOptions& options) {
  constexpr double kFieldOfView = 70 * kDegree;
  constexpr Shutter kRolling{.down = 0.03, .exposure = 0.006};
  const auto [width, height] = options.size;
  const double focal = width / (2 * std::tan(kFieldOfView / 2)), yaw = mounting.yaw_degrees * kDegree;
  const Vec3d ahead{std::cos(yaw), std::sin(yaw), 0}, eye = Vec3d{0.3, 0, 1.75} + ahead * 0.5;
  return {mounting.name,
          {.size = options.size,
           .lens = {focal, focal, width / 2.0, height / 2.0},
           .pose = Pose::look_at(eye, eye + ahead, {0, 0, 1}),
           .shutter = options.shutter ? kRolling : Shutter{}}};
}

Lidar roof_lidar(const DriveOptions& options) {
  constexpr double kHighest = 16 * kDegree, kLowest = -24 * kDegree;
  check_between(options.beams, 1, 256, "the number of beams");
  check_between(options.azimuth_degrees, 0.05, 10, "the step of azimuth in degrees");
  Lidar lidar{.name = "top",
              .mount = {{}, {0.3, 0, 2}},
              .least_azimuth = -std::numbers::pi,
              .most_azimuth = std::numbers::pi,
              .azimuth_step = 360 * kDegree / std::round(360 / options.azimuth_degrees),
              .period = min(0.1, 1 / options.frame_rate),
              .least_range = 1,
              .most_range = 120};
  for (std::uint32_t beam = 0; beam < options.beams; ++beam)
    lidar.elevations.push_back(mix(kHighest, kLowest, (beam + 0.5) / options.beams));
  return lidar;
}

}  // namespace

Drive rig_for(const DriveOptions& options) {
  check_between(options.cameras, 1, kMountings.size(), "the number of cameras");
  check_views(options.cameras, options.size);
  Drive drive{.frames = frame_times(options), .lidars = {roof_lidar(options)}};
  for (const Mounting& mounting : std::span(kMountings).first(options.cameras))
    drive.cameras.push_back(roof_camera(mounting, options));
  return drive;
}

}  // namespace msp::synth
