#include <algorithm>
#include <cmath>
#include <set>

#include "capture/capture.h"

namespace msp {
namespace {

// Far beyond any real capture, and small enough for squares to fit a float.
constexpr double kMaxCoordinate = 1e12;
constexpr double kMinFocalLength = 1e-3, kMaxPixels = 1e9;

// The comparisons below are written so that NaN fails them.
bool is_sensible(const Vec3d& p) {
  return abs(p.x) <= kMaxCoordinate && abs(p.y) <= kMaxCoordinate && abs(p.z) <= kMaxCoordinate;
}

// Names become the paths of rendered images, which must stay within their folder.
bool is_relative_name(const std::string& name) {
  const std::filesystem::path path(name);
  return path.is_relative() && path.has_filename() && name.find('\0') == std::string::npos &&
         std::find(path.begin(), path.end(), "..") == path.end();
}

// The functions named fault() say what is wrong, or return nothing.
std::string fault(const Lens& lens) {
  const auto is_focal_length = [](double f) { return f >= kMinFocalLength && f <= kMaxPixels; };
  if (!is_focal_length(lens.fx) || !is_focal_length(lens.fy)) {
    return fmt::format("its focal length ({}, {}) is not a sensible, positive number of pixels", lens.fx,
                       lens.fy);
  }
  if (abs(lens.cx) <= kMaxPixels && abs(lens.cy) <= kMaxPixels) return lens.fault();
  return fmt::format("its principal point ({}, {}) is not a sensible position in pixels", lens.cx, lens.cy);
}

std::string fault(const Vec3d& position) {
  if (is_sensible(position)) return {};
  return fmt::format("its position ({}, {}, {}) is not finite and within {:g} of the origin", position.x,
                     position.y, position.z, kMaxCoordinate);
}

std::string fault(const Photo& photo) {
  const auto [width, height] = photo.camera.size;
  if (!is_relative_name(photo.name)) return "its name must be a relative path without \"..\"";
  if (width == 0 || height == 0 || width > kMaxImageSide || height > kMaxImageSide) {
    return fmt::format("its size, {}x{}, is not from 1 to {} pixels a side", width, height, kMaxImageSide);
  }
  if (const auto* held = std::get_if<std::shared_ptr<const Image>>(&photo.source)) {
    const Image* image = held->get();
    if (image == nullptr || image->width != width || image->height != height ||
        image->pixels.size() != std::size_t(width) * height) {
      return fmt::format("it does not have the {}x{} pixels that its camera has", width, height);
    }
  }
  if (!is_rotation(photo.camera.pose.rotation)) {
    return "its rotation is not finite, orthonormal and right-handed";
  }
  if (!is_sensible(photo.camera.pose.position)) return fault(photo.camera.pose.position);
  if (std::string timing = photo.camera.timing_fault(); !timing.empty()) return timing;
  return fault(photo.camera.lens);
}

std::string fault(const Photo& photo, const std::optional<Drive>& drive) {
  if (photo.frame.has_value() != drive.has_value())
    return drive ? "it is of no frame, as each photo of a drive must be"
                 : "it is of a frame, but there is no drive";
  if (drive && (*photo.frame >= drive->frames.size() || photo.sensor >= drive->cameras.size()))
    return fmt::format("the drive has no frame {} or no camera {}", *photo.frame, photo.sensor);
  return fault(photo);
}

std::string fault(const Sweep& sweep, const std::optional<Drive>& drive) {
  if (!drive || sweep.frame >= drive->frames.size() || sweep.lidar >= drive->lidars.size())
    return fmt::format("the drive has no frame {} or no lidar {}", sweep.frame, sweep.lidar);
  if (!sweep.read) return "it has no points";
  if (!is_rotation(sweep.pose.rotation)) return "its rotation is not finite, orthonormal and right-handed";
  if (!is_sensible(sweep.pose.position)) return fault(sweep.pose.position);
  return Camera{.time = sweep.time, .velocity = sweep.velocity}.timing_fault();
}

void finish_drive(Capture& capture, const std::string& origin, Status blame) {
  if (const std::string what = capture.drive ? capture.drive->fault() : ""; !what.empty())
    fail(blame, "{}: {}", origin, what);
  for (const Sweep& sweep : capture.sweeps) {
    const std::string what = fault(sweep, capture.drive);
    if (!what.empty()) fail(blame, "{}: sweep \"{}\": {}", origin, sweep.name, what);
  }
  const auto place = [](const Sweep& sweep) { return std::pair(sweep.frame, sweep.lidar); };
  std::ranges::sort(capture.sweeps, {}, place);
  if (const auto twin = std::ranges::adjacent_find(capture.sweeps, {}, place); twin != capture.sweeps.end())
    fail(blame, "{}: lidar {} has two sweeps in frame {}", origin, twin->lidar, twin->frame);
}

std::uint64_t count_calibrations(const std::vector<Photo>& photos) {
  std::set<std::pair<ImageSize, Lens>> distinct;
  for (const Photo& photo : photos) distinct.emplace(photo.camera.size, photo.camera.lens);
  return distinct.size();
}

}  // namespace

void finish_capture(Capture& capture, Status blame) {
  const std::string origin = capture.origin.empty() ? "the capture" : capture.origin;
  if (capture.photos.empty()) fail(blame, "{}: it has no photos", origin);
  finish_drive(capture, origin, blame);
  for (const Photo& photo : capture.photos) {
    const std::string what = fault(photo, capture.drive);
    if (!what.empty()) fail(blame, "{}: photo \"{}\": {}", origin, photo.name, what);
  }
  const auto check_points = [&](const std::vector<SeedPoint>& points, const char* noun) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const std::string what = fault(points[i].position);
      if (!what.empty()) fail(blame, "{}: the {} at index {}: {}", origin, noun, i, what);
    }
  };
  check_points(capture.points, "point");
  check_points(capture.lidar, "lidar point");
  std::ranges::sort(capture.photos, {}, &Photo::name);
  const auto twin = std::ranges::adjacent_find(capture.photos, {}, &Photo::name);
  if (twin != capture.photos.end()) fail(blame, "{}: two photos are named \"{}\"", origin, twin->name);
  // The cameras of a rectified pair share a calibration.
  capture.camera_count = capture.drive ? capture.drive->cameras.size() : count_calibrations(capture.photos);
}

}  // namespace msp
