// What the readers of pose files give. They leave it to open_capture() to find and check the photos.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "capture/capture.h"
#include "math/quaternion.h"

namespace msp {

struct Reconstruction {
  std::filesystem::path listing;  // The file that lists the photos.
  std::vector<Photo> photos;      // With no source, and cameras of the size that the file states.
  std::vector<SeedPoint> points;
  std::filesystem::path photo_folder;  // Empty if the file does not say.
  std::optional<Georeference> georeference;
};

// The transforms.json of nerfstudio, instant-ngp and Blender data sets.
Reconstruction read_transforms(const std::filesystem::path& file, const Monitor& monitor);
// The reconstruction.json of OpenSfM and OpenDroneMap.
Reconstruction read_opensfm(const std::filesystem::path& file, const Monitor& monitor);
// Cameras that Metashape has exported as XML.
Reconstruction read_metashape(const std::filesystem::path& file, const Monitor& monitor);

// The rest is for those readers. Their errors leave the file to be named by the caller.

// The whole of a pose file. It is parsed in memory, so its size has a limit.
std::vector<std::byte> read_pose_file(const std::filesystem::path& file);

// From a path as a file lists it, perhaps written on Windows.
std::string photo_name(std::string listed);

// The size that a file states. Photos may be smaller, so it is not held to kMaxImageSide.
ImageSize stated_size(double width, double height);

// The pose of a camera whose right, down and forward axes are these in the world. They may share a scale.
Pose pose_from_axes(const Mat3d& axes, const Vec3d& position);
// Where camera point = rotation * world point + translation.
Pose pose_from_translation(const Quat<double>& rotation, const Vec3d& translation);

[[noreturn]] void refuse_lens(std::string_view model);

// Warns that only one of several groups of photos, each in its own frame, is used. `used` tells it apart.
void warn_of_fragments(const std::filesystem::path& place, std::size_t groups, const std::string& used,
                       const Monitor& monitor);
void warn_of_missing_points(const std::filesystem::path& file, const Monitor& monitor);

}  // namespace msp
