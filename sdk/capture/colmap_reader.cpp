#include <algorithm>
#include <map>

#include "capture/colmap.h"
#include "capture/colmap_fields.h"
#include "capture/colmap_lenses.h"
#include "capture/colmap_rigs.h"
#include "capture/reconstruction.h"

namespace msp {
namespace {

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

// To within what a text file's few digits can lose.
bool is_same(const Pose& a, const Pose& b) {
  constexpr double kTolerance = 1e-4;
  return length(a.rotation.x - b.rotation.x) + length(a.rotation.z - b.rotation.z) <= kTolerance &&
         length(a.position - b.position) <= kTolerance * (1 + length(a.position));
}

}  // namespace

std::vector<Photo> read_colmap_photos(const ColmapModel& model, const Monitor& monitor) {
  const auto cameras = read_cameras(*open_colmap_fields(model, "cameras", monitor));
  const auto fields = open_colmap_fields(model, "images", monitor);
  const ColmapRigs rigs(model, monitor);
  std::vector<Photo> photos;
  std::uint64_t overruled = 0;
  while (fields->next_record()) {
    const std::uint64_t id = fields->integer(4, "image id");
    const Pose listed = read_colmap_pose(*fields);
    const std::uint64_t camera_id = fields->integer(4, "camera id");
    const auto camera = cameras.find(camera_id);
    if (camera == cameras.end()) {
      fields->refuse(Status::corrupt, "camera {} is not in {}", camera_id, model.file("cameras").string());
    }
    const Pose pose = rigs.empty() ? listed : rigs.pose_of(id, camera_id, *fields);
    if (!is_same(pose, listed)) ++overruled;
    photos.push_back({photo_name(fields->image_name()), {camera->second.size, camera->second.lens, pose}});
    fields->skip_keypoints();
  }
  if (overruled > 0) {
    monitor.warn(
        fmt::format("{}: {} of its poses differ from those of the rigs and frames beside it, which are "
                    "used, as in COLMAP; if those two files are out of date, delete them",
                    model.file("images").string(), overruled));
  }
  return photos;
}

std::vector<SeedPoint> read_colmap_points(const ColmapModel& model, const Monitor& monitor) {
  const auto fields = open_colmap_fields(model, "points3D", monitor);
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
