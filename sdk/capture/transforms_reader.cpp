#include <algorithm>
#include <numbers>
#include <set>

#include "capture/colmap_lenses.h"
#include "capture/image_io.h"
#include "capture/layout.h"
#include "capture/point_cloud.h"
#include "capture/reconstruction.h"
#include "core/text.h"
#include "interchange/json_fields.h"
#include "interchange/ply/cursor.h"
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
  // nerfstudio's import from RealityCapture leaves numbers in quotes.
  std::optional<double> number(const char* key) const {
    const Value* value = find(key);
    const auto quoted = value != nullptr && value->is_string()
                            ? ply::parse_number<double>(value->get_ref<const std::string&>())
                            : std::nullopt;
    return quoted && std::isfinite(*quoted) ? quoted : json::optional_number(holder_of(key), key);
  }
};

LensModel read_model(const Frame& frame) {
  constexpr std::pair<const char*, LensModel> kFlags[] = {{"is_fisheye", LensModel::fisheye},
                                                          {"latlong", LensModel::equirectangular},
                                                          {"orthographic", LensModel::orthographic},
                                                          {"ftheta_p1", LensModel::inverse_f_theta}};
  const auto is_set = [&](const char* key) {
    const Value* flag = frame.find(key);
    return flag != nullptr && *flag != false && *flag != 0;
  };
  // instant-ngp means an equal-area map by this.
  if (is_set("equirectangular")) refuse_lens("equirectangular");
  for (const auto& [key, model] : kFlags) {
    if (is_set(key)) return model;
  }
  if (frame.find("camera_model") == nullptr) return LensModel::brown;
  const std::string& given = json::text(frame.holder_of("camera_model"), "camera_model");
  const std::string name = lower_case(given);
  if (name == "orthophoto") return LensModel::orthographic;
  if (name == "full_opencv") return LensModel::opencv;
  const ColmapCameraModel* model = find_colmap_camera_model(name == "perspective" ? "opencv" : name);
  if (model != nullptr && model->lens <= LensModel::opencv) return LensModel::brown;
  // The others have coefficients for which the file has no names.
  if (model == nullptr || (model->lens != LensModel::fisheye && model->lens != LensModel::equirectangular) ||
      name == "thin_prism_fisheye") {
    refuse_lens(given);
  }
  return model->lens;
}

// In the order of LensModel::opencv, with which brown and fisheye begin.
Lens::Coefficients read_distortion(const Frame& frame, LensModel model) {
  constexpr std::array kKeys{"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"};
  Lens::Coefficients k{};
  for (std::size_t index = 0; index < kKeys.size(); ++index)
    k[index] = frame.number(kKeys[index]).value_or(0);
  if (model != LensModel::opencv && (k[6] != 0 || k[7] != 0)) {
    fail(Status::unsupported, R"(it has "k5" or "k6", which need a "camera_model" of FULL_OPENCV)");
  }
  const Value* list = frame.find("distortion_params");
  if (list == nullptr) return k;
  const std::vector<double> d = json::numbers(*list, "distortion_params");
  if (d.size() != 6) fail(Status::corrupt, "\"distortion_params\" has {} numbers, not 6", d.size());
  return {d[0], d[1], d[4], d[5], d[2], d[3]};
}

// instant-ngp gives the angle as a polynomial in pixels.
Lens read_f_theta(const Frame& frame, double cx, double cy) {
  const auto term = [&](int power) {
    return frame.number(fmt::format("ftheta_p{}", power).c_str()).value_or(0);
  };
  if (term(0) != 0) fail(Status::unsupported, "\"ftheta_p0\" is {}, and must be 0", term(0));
  Lens lens{1 / term(1), 1 / term(1), cx, cy, LensModel::inverse_f_theta};
  for (int power = 2; power <= 5; ++power) lens.k[power - 2] = term(power) * std::pow(lens.fx, power);
  return lens;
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

Lens read_lens(const Frame& frame, ImageSize size) {
  const LensModel model = read_model(frame);
  if (model == LensModel::equirectangular) return panorama(size);
  const double cx = frame.number("cx").value_or(size.width / 2.0);
  const double cy = frame.number("cy").value_or(size.height / 2.0);
  if (model == LensModel::inverse_f_theta) return read_f_theta(frame, cx, cy);
  const auto fx = focal_length(frame, "x", size.width), fy = focal_length(frame, "y", size.height);
  if (!fx && !fy)
    fail(Status::corrupt, R"(it has no focal length: neither "fl_x" nor "camera_angle_x" is given)");
  return Lens{fx.value_or(fy.value_or(0)),  fy.value_or(fx.value_or(0)), cx, cy, model,
              read_distortion(frame, model)}
      .simplified();
}

// The matrix takes a camera whose axes are right, up and back to the world.
Pose read_pose(const Value& frame) {
  // instant-ngp may have only those of the shutter's start and end.
  constexpr const char *kUsual = "transform_matrix", *kAtStart = "transform_matrix_start";
  const char* key =
      json::find(frame, kUsual) == nullptr && json::find(frame, kAtStart) != nullptr ? kAtStart : kUsual;
  std::vector<std::vector<double>> rows;
  for (const Value& row : json::field(frame, key, Value::value_t::array))
    rows.push_back(json::numbers(row, "a row of transform_matrix"));
  if (rows.size() < 3 || rows.size() > 4 ||
      std::ranges::any_of(rows, [](const auto& row) { return row.size() != 4; })) {
    fail(Status::corrupt, "\"{}\" is not 3 or 4 rows of 4 numbers", key);
  }
  if (rows.size() == 4 && length(Vec3d{rows[3][0], rows[3][1], rows[3][2]}) > 1e-4) {
    fail(Status::corrupt, "the last row of \"{}\" is not 0 0 0 1; it may be transposed", key);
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

void attach_mask_and_depths(const Frame& frame, const fs::path& folder, Photo& photo) {
  const auto has = [&](const char* key) { return json::find(frame.own, key) != nullptr; };
  const auto path = [&](const char* key) { return path_from(folder, json::text(frame.own, key)); };
  if (has("mask_path")) photo.mask = path("mask_path");
  // nerfstudio's are in millimetres. instant-ngp takes none without a scale.
  std::optional<double> unit;
  if (has("depth_file_path")) {
    unit = frame.number("depth_unit_scale_factor").value_or(1e-3);
  } else if (has("depth_path")) {
    unit = frame.number("integer_depth_scale");
  }
  if (!unit) return;
  if (!(*unit > 0)) fail(Status::corrupt, "the scale of its depths is {}", *unit);
  photo.depths = DepthFile{path(has("depth_file_path") ? "depth_file_path" : "depth_path"), *unit};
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
  const Value root = json::parse(read_pose_file(file));
  const fs::path folder = file.parent_path();
  Reconstruction result{file};
  for (const Value& frame : json::field(root, "frames", Value::value_t::array)) {
    result.photos.push_back(with_context(fmt::format("frames[{}]", result.photos.size()), [&] {
      Photo photo = read_frame({frame, root}, path_from(folder, json::text(frame, "file_path")));
      attach_mask_and_depths({frame, root}, folder, photo);
      return photo;
    }));
  }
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
