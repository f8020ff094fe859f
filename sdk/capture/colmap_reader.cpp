#include <algorithm>
#include <cmath>
#include <map>

#include "capture/colmap.h"
#include "capture/colmap_fields.h"
#include "capture/colmap_lenses.h"
#include "capture/reconstruction.h"

namespace msp {
namespace {

std::unique_ptr<ColmapFields> open_fields(const ColmapModel& model, const char* stem,
                                          const Monitor& monitor) {
  return model.binary ? open_colmap_binary(model.file(stem)) : open_colmap_text(model.file(stem), monitor);
}

double read_finite(ColmapFields& fields, const char* what) {
  const double value = fields.real(what);
  if (!std::isfinite(value)) fields.refuse(Status::corrupt, "the {} is {}", what, value);
  return value;
}

Vec3d read_vector(ColmapFields& fields, const char* what) {
  return {read_finite(fields, what), read_finite(fields, what), read_finite(fields, what)};
}

std::uint32_t read_side(ColmapFields& fields, const char* what) {
  const std::uint64_t side = fields.integer(8, what);
  // Not kMaxImageSide: the files may be smaller than the model says.
  if (side == 0 || side > INT32_MAX) fields.refuse(Status::corrupt, "the {} is {} pixels", what, side);
  return std::uint32_t(side);
}

Lens read_lens(ColmapFields& fields, const std::string& name, ImageSize size) {
  const ColmapCameraModel* model = find_colmap_camera_model(name);
  if (model == nullptr)
    fields.refuse(Status::unsupported, "the camera model is {}, which is not known", name);
  Lens lens{.model = model->lens};
  if (model->focal_lengths == 0) {
    const double width = read_finite(fields, "panorama's width"),
                 height = read_finite(fields, "panorama's height");
    lens = panorama(size).scaled(width / size.width, height / size.height);
  } else {
    lens.fx = read_finite(fields, "focal length");
    lens.fy = model->focal_lengths == 2 ? read_finite(fields, "focal length") : lens.fx;
    lens.cx = read_finite(fields, "principal point");
    lens.cy = read_finite(fields, "principal point");
  }
  if (lens.fx <= 0 || lens.fy <= 0)
    fields.refuse(Status::corrupt, "the focal length is {}", std::min(lens.fx, lens.fy));
  for (const std::size_t place : model->places) lens.k[place] = read_finite(fields, "distortion");
  return lens.simplified();
}

// By id, and without poses.
std::map<std::uint64_t, Camera> read_cameras(ColmapFields& fields) {
  std::map<std::uint64_t, Camera> cameras;
  while (fields.next_record()) {
    const std::uint64_t id = fields.integer(4, "camera id");
    const std::string model = fields.camera_model();
    const ImageSize size{read_side(fields, "width"), read_side(fields, "height")};
    if (!cameras.emplace(id, Camera{size, read_lens(fields, model, size)}).second) {
      fields.refuse(Status::corrupt, "a second camera has the id {}", id);
    }
  }
  return cameras;
}

Pose read_pose(ColmapFields& fields) {
  const double w = read_finite(fields, "rotation");
  const Vec3d v = read_vector(fields, "rotation");
  const double norm = std::hypot(w, length(v));
  if (norm < 1e-6 || norm > 1e6)
    fields.refuse(Status::corrupt, "the rotation's quaternion has length {}", norm);
  return pose_from_translation({w, v.x, v.y, v.z}, read_vector(fields, "translation"));
}

}  // namespace

std::vector<Photo> read_colmap_photos(const ColmapModel& model, const Monitor& monitor) {
  const auto cameras = read_cameras(*open_fields(model, "cameras", monitor));
  const auto fields = open_fields(model, "images", monitor);
  std::vector<Photo> photos;
  while (fields->next_record()) {
    fields->integer(4, "image id");
    const Pose pose = read_pose(*fields);
    const std::uint64_t camera_id = fields->integer(4, "camera id");
    const auto camera = cameras.find(camera_id);
    if (camera == cameras.end()) {
      fields->refuse(Status::corrupt, "camera {} is not in {}", camera_id, model.file("cameras").string());
    }
    photos.push_back({photo_name(fields->image_name()), {camera->second.size, camera->second.lens, pose}});
    fields->skip_keypoints();
  }
  return photos;
}

std::vector<SeedPoint> read_colmap_points(const ColmapModel& model, const Monitor& monitor) {
  const auto fields = open_fields(model, "points3D", monitor);
  const auto channel = [&] { return std::uint8_t(fields->integer(1, "colour")); };
  std::vector<SeedPoint> points;
  while (fields->next_record()) {
    fields->integer(8, "point id");
    points.push_back({read_vector(*fields, "position"), {channel(), channel(), channel()}});
    fields->real("error");
    fields->skip_track();
  }
  return points;
}

}  // namespace msp
