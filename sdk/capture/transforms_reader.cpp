#include <algorithm>
#include <numbers>
#include <set>

#include "capture/image_io.h"
#include "capture/json_fields.h"
#include "capture/layout.h"
#include "capture/point_cloud.h"
#include "capture/reconstruction.h"
#include "core/text.h"
#include "scene/validity.h"

namespace msp {
namespace {

namespace fs = std::filesystem;
using json::Value;

// A frame's own fields come before those of the whole file.
struct Frame {
  const Value &own, &file;

  const Value& holder_of(const char* key) const { return json::find(own, key) != nullptr ? own : file; }
  const Value* find(const char* key) const { return json::find(holder_of(key), key); }
  std::optional<double> number(const char* key) const { return json::optional_number(holder_of(key), key); }
};

void refuse_other_lenses(const Frame& frame) {
  if (frame.find("camera_model") != nullptr) {
    const std::string& model = json::text(frame.holder_of("camera_model"), "camera_model");
    const std::set<std::string> perspective{"simple_pinhole", "pinhole",     "simple_radial", "radial",
                                            "opencv",         "full_opencv", "perspective"};
    if (!perspective.contains(lower_case(model))) refuse_lens(model);
  }
  for (const char* key : {"is_fisheye", "latlong", "equirectangular", "orthographic", "ftheta_p1"}) {
    if (const Value* flag = frame.find(key); flag != nullptr && *flag != false && *flag != 0)
      refuse_lens(key);
  }
  for (const char* key : {"k1", "k2", "k3", "k4", "k5", "k6", "p1", "p2"}) {
    refuse_distortion(key, frame.number(key).value_or(0));
  }
  if (const Value* list = frame.find("distortion_params")) {
    for (const double value : json::numbers(*list, "distortion_params"))
      refuse_distortion("one of distortion_params", value);
  }
}

// In pixels, along an axis ("x" or "y") that has `side` of them.
std::optional<double> focal_length(const Frame& frame, const std::string& axis, double side) {
  const auto from_angle = [&](double radians) { return side / (2 * std::tan(radians / 2)); };
  for (const Value* holder : {&frame.own, &frame.file}) {
    const auto number = [&](const std::string& key) { return json::optional_number(*holder, key.c_str()); };
    if (const auto pixels = number("fl_" + axis)) return pixels;
    if (const auto radians = number("camera_angle_" + axis)) return from_angle(*radians);
    if (const auto degrees = number(axis + "_fov")) return from_angle(*degrees * std::numbers::pi / 180);
  }
  return {};
}

Pinhole read_lens(const Frame& frame, ImageSize size) {
  refuse_other_lenses(frame);
  const auto fx = focal_length(frame, "x", size.width), fy = focal_length(frame, "y", size.height);
  if (!fx && !fy)
    fail(Status::corrupt, R"(it has no focal length: neither "fl_x" nor "camera_angle_x" is given)");
  return {fx.value_or(fy.value_or(0)), fy.value_or(fx.value_or(0)),
          frame.number("cx").value_or(size.width / 2.0), frame.number("cy").value_or(size.height / 2.0)};
}

// The matrix takes a camera whose axes are right, up and back to the world.
Pose read_pose(const Value& frame) {
  constexpr const char* kKey = "transform_matrix";
  std::vector<std::vector<double>> rows;
  for (const Value& row : json::field(frame, kKey, Value::value_t::array))
    rows.push_back(json::numbers(row, "a row of transform_matrix"));
  if (rows.size() < 3 || rows.size() > 4 ||
      std::ranges::any_of(rows, [](const auto& row) { return row.size() != 4; })) {
    fail(Status::corrupt, "\"{}\" is not 3 or 4 rows of 4 numbers", kKey);
  }
  if (rows.size() == 4 && length(Vec3d{rows[3][0], rows[3][1], rows[3][2]}) > 1e-4) {
    fail(Status::corrupt, "the last row of \"{}\" is not 0 0 0 1; it may be transposed", kKey);
  }
  const auto column = [&](int index) { return Vec3d{rows[0][index], rows[1][index], rows[2][index]}; };
  return pose_from_axes({column(0), column(1) * -1.0, column(2) * -1.0}, column(3));
}

// The photo is named by its whole path.
Photo read_frame(const Frame& frame, const fs::path& path) {
  const auto width = frame.number("w"), height = frame.number("h");
  // A photo that is missing is left out later, whatever its camera.
  ImageSize size{1, 1};
  if (width && height) {
    size = stated_size(*width, *height);
  } else if (const std::optional<fs::path> file = find_photo(path)) {
    size = read_image_size(*file);
  }
  return {path.string(), {size, read_lens(frame, size), read_pose(frame.own)}};
}

fs::path path_from(const fs::path& folder, const std::string& listed) {
  return (folder / photo_name(listed)).lexically_normal();
}

// Views that the file sets aside must not reach training.
void keep_training_split(const Value& root, const fs::path& folder, Reconstruction& result,
                         const Monitor& monitor) {
  if (json::find(root, "train_filenames") == nullptr) return;
  std::set<std::string> kept;
  for (const Value& name : json::field(root, "train_filenames", Value::value_t::array)) {
    if (!name.is_string()) fail(Status::corrupt, "\"train_filenames\" is not an array of strings");
    kept.insert(path_from(folder, name).string());
  }
  const std::size_t others =
      std::erase_if(result.photos, [&](const Photo& photo) { return !kept.contains(photo.name); });
  if (others == 0) return;
  monitor.warn(fmt::format("{}: {} photos are not among its train_filenames, so they are left out",
                           result.listing.string(), others));
}

// Names count from the file's folder, or from as far above it as holds every photo.
void shorten_names(fs::path folder, Reconstruction& result) {
  for (const Photo& photo : result.photos) {
    const auto holds = [&] { return *fs::path(photo.name).lexically_relative(folder).begin() != ".."; };
    while (!holds()) folder = folder.parent_path();
  }
  for (Photo& photo : result.photos) photo.name = fs::path(photo.name).lexically_relative(folder).string();
  result.photo_folder = folder;
}

}  // namespace

Reconstruction read_transforms(const fs::path& file, const Monitor& monitor) {
  const Value root = json::read_file(file);
  const fs::path folder = file.parent_path();
  Reconstruction result{file};
  bool has_masks = false;
  for (const Value& frame : json::field(root, "frames", Value::value_t::array)) {
    result.photos.push_back(with_context(fmt::format("frames[{}]", result.photos.size()), [&] {
      return read_frame({frame, root}, path_from(folder, json::text(frame, "file_path")));
    }));
    has_masks = has_masks || json::find(frame, "mask_path") != nullptr;
  }
  if (has_masks) monitor.warn(fmt::format("{}: its masks are not applied", file.string()));
  keep_training_split(root, folder, result, monitor);
  shorten_names(folder, result);

  if (json::find(root, "ply_file_path") == nullptr) return result;
  const fs::path cloud = path_from(folder, json::text(root, "ply_file_path"));
  if (is_present(cloud)) {
    result.points = read_ply_points(cloud, monitor);
  } else {
    warn_of_missing_points(cloud, monitor);
  }
  return result;
}

}  // namespace msp
