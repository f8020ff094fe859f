#include "capture/capture.h"

#include <cmath>

#include "capture/colmap.h"
#include "capture/gps.h"
#include "capture/image_io.h"
#include "capture/layout.h"
#include "capture/lidar.h"
#include "capture/masks.h"
#include "core/parallel.h"
#include "core/shared_progress.h"
#include "core/text.h"
#include "map/crs.h"
#include "scene/validity.h"

namespace msp {
namespace {

// Gives each photo its file, and drops those that have none.
void attach_files(std::vector<Photo>& photos, const std::filesystem::path& folder, const Monitor& monitor) {
  std::vector<Photo> found;
  for (Photo& photo : photos) {
    const std::filesystem::path listed = folder / photo.name;
    if (const std::optional<std::filesystem::path> file = find_photo(listed)) {
      photo.name += file->native().substr(listed.native().size());
      photo.source = *file;
      found.push_back(std::move(photo));
    } else {
      monitor.warn(fmt::format("{}: this photo is missing, so it is left out", listed.string()));
    }
  }
  photos = std::move(found);
}

// Models often describe larger photos than the files hold.
void fit_cameras_to_files(std::vector<Photo>& photos, const Monitor& monitor) {
  std::vector<ImageSize> sizes(photos.size());
  SharedProgress progress(monitor, "finding photos", photos.size());
  for_each_index("finding photos", photos.size(), [&](std::size_t i) {
    sizes[i] = read_image_size(std::get<std::filesystem::path>(photos[i].source));
    progress.step();
  });
  for (std::size_t i = 0; i < photos.size(); ++i) {
    Camera& camera = photos[i].camera;
    if (!has_like_shape(sizes[i], camera.size)) {
      monitor.warn(fmt::format(
          "{}: it is {}x{} pixels but the model says {}x{}; if it was turned or cropped "
          "after it was posed, its camera is wrong",
          photos[i].name, sizes[i].width, sizes[i].height, camera.size.width, camera.size.height));
    }
    camera = camera.resized(sizes[i]);
  }
}

Reconstruction read(const std::vector<ColmapModel>& models, const std::string& origin,
                    const Monitor& monitor) {
  Reconstruction result;
  ColmapModel largest = models.front();
  for (const ColmapModel& model : models) {
    std::vector<Photo> photos = read_colmap_photos(model, monitor);
    if (photos.size() <= result.photos.size()) continue;
    result.photos = std::move(photos);
    largest = model;
  }
  result.listing = largest.file("images");
  if (result.photos.empty()) return result;
  warn_of_fragments(origin, models.size(), largest.folder.string(), monitor);
  if (is_present(largest.file("points3D"))) {
    result.points = read_colmap_points(largest, monitor);
  } else {
    warn_of_missing_points(largest.file("points3D"), monitor);
  }
  return result;
}

Reconstruction read(const PoseFile& file, const std::string& /*origin*/, const Monitor& monitor) {
  return with_context(file.path.string(), [&] { return file.read(file.path, monitor); });
}

Georeference stated_georeference(const Capture& capture, const std::string& crs, const Monitor& monitor) {
  // Maps put their origins well away from what they cover, and reconstructions in the middle of it.
  constexpr double kLeastMapCoordinate = 1000, kMostHeight = 1e5;
  Georeference georeference = with_context(capture.origin, [&] { return in_crs(crs); });
  const Vec3d at = capture.photos.front().camera.pose.position;
  const Geodetic place = Crs({georeference.crs}).to_geodetic(at);
  const std::string where =
      fmt::format("{}: its first camera is at ({:.1f}, {:.1f}, {:.1f})", capture.origin, at.x, at.y, at.z);
  if (!std::isfinite(place.latitude + place.longitude) || abs(place.height) > kMostHeight)
    fail(Status::unsupported, "{}, which is nowhere on the Earth in {}", where, printable(georeference.crs));
  if (length(at) < kLeastMapCoordinate)
    monitor.warn(fmt::format("{}, so its poses are probably not in {}", where, printable(georeference.crs)));
  return georeference;
}

template <class Found>
Capture open(const Found& found, const std::string& origin, const CaptureOptions& options,
             const Monitor& monitor) {
  Reconstruction poses = read(found, origin, monitor);
  if (poses.photos.empty()) fail(Status::corrupt, "{}: it lists no photos", poses.listing.string());
  const std::filesystem::path folder = find_photo_folder(poses);
  attach_files(poses.photos, folder, monitor);
  find_masks(poses.photos, folder, monitor);
  fit_cameras_to_files(poses.photos, monitor);
  Capture capture{origin, std::move(poses.photos), std::move(poses.points)};
  finish_capture(capture, Status::corrupt);
  capture.georeference = std::move(poses.georeference);
  if (!options.crs.empty()) capture.georeference = stated_georeference(capture, options.crs, monitor);
  if (!capture.georeference) fit_to_gps(capture, read_gps(capture.photos, monitor), monitor);
  return capture;
}

Capture open(const DriveLog& log, const std::string& origin, const CaptureOptions& options,
             const Monitor& monitor) {
  if (!options.crs.empty())
    fail(Status::argument, "{}: a driving log has a frame of its own, so it takes no CRS", origin);
  Capture capture = log.read(log.path, options, monitor);
  capture.origin = origin;
  find_masks(capture.photos, log.folder, monitor);
  fit_cameras_to_files(capture.photos, monitor);
  for (const Photo& photo : capture.photos) {
    Camera& own = capture.drive->cameras[photo.sensor].camera;
    if (own.size != photo.camera.size) own = own.resized(photo.camera.size);
  }
  finish_capture(capture, Status::corrupt);
  return capture;
}

}  // namespace

Capture open_capture(const std::filesystem::path& path, const Monitor& monitor,
                     const CaptureOptions& options) {
  Capture capture =
      std::visit([&](const auto& found) { return open(found, path.string(), options, monitor); },
                 find_poses(path, options.runs_colmap, monitor));
  add_lidar(capture, options, monitor);
  return capture;
}

}  // namespace msp
