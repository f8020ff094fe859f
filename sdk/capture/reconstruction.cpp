#include "capture/reconstruction.h"

#include <algorithm>
#include <cmath>

#include "core/file.h"
#include "core/text.h"

namespace msp {
namespace {

constexpr std::uint64_t kMaxPoseFileBytes = std::uint64_t{1} << 30;

}  // namespace

std::vector<std::byte> read_pose_file(const std::filesystem::path& file) {
  const std::shared_ptr<const ByteSource> source = open_file(file);
  if (source->size() > kMaxPoseFileBytes) {
    fail(Status::unsupported, "it has {} bytes, and the limit is 1 GiB", source->size());
  }
  return source->read(0, source->size());
}

std::string photo_name(std::string listed) {
  std::ranges::replace(listed, '\\', '/');
  return std::filesystem::path(listed).lexically_normal().string();
}

ImageSize stated_size(double width, double height) {
  const auto is_side = [](double side) { return side >= 1 && side <= INT32_MAX; };
  if (!is_side(width) || !is_side(height)) fail(Status::corrupt, "its size is {}x{} pixels", width, height);
  return {std::uint32_t(std::lround(width)), std::uint32_t(std::lround(height))};
}

Pose pose_from_axes(const Mat3d& axes, const Vec3d& position) {
  const double scale = 1 / length(axes.z);
  return {{axes.x * scale, axes.y * scale, axes.z * scale}, position};
}

Pose pose_from_translation(const Quat<double>& rotation, const Vec3d& translation) {
  const Mat3d matrix = rotation_matrix(rotation);
  return {matrix, (translation * matrix) * -1.0};
}

void refuse_lens(std::string_view model) {
  fail(Status::unsupported, "its lens is \"{}\", which is not supported", printable(model));
}

void warn_of_fragments(const std::filesystem::path& place, std::size_t groups, const std::string& used,
                       const Monitor& monitor) {
  if (groups <= 1) return;
  monitor.warn(fmt::format("{}: it has {} separate models; using the one with the most photos, {}",
                           place.string(), groups, used));
}

void warn_of_missing_points(const std::filesystem::path& file, const Monitor& monitor) {
  monitor.warn(fmt::format("{}: it is missing, so there are no points", file.string()));
}

}  // namespace msp
