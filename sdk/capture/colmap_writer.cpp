#include <algorithm>
#include <array>
#include <map>

#include "capture/colmap.h"
#include "capture/colmap_lenses.h"
#include "core/file.h"

namespace msp {
namespace {

template <class... Fields>
void append(std::string& bytes, const Fields&... fields) {
  (bytes.append(reinterpret_cast<const char*>(&fields), sizeof(fields)), ...);
}

void write_records(const std::filesystem::path& path, std::uint64_t count, std::string_view records) {
  OutputFile file(path);
  file.write(std::as_bytes(std::span(&count, 1)));
  file.write(records);
  file.commit();
}

// w, x, y, z. Each row below is the quaternion times 4 of one component; the largest is the most accurate.
std::array<double, 4> quaternion_of(const Mat3d& m) {
  const std::array<std::array<double, 4>, 4> rows{
      {{1 + m.x.x + m.y.y + m.z.z, m.z.y - m.y.z, m.x.z - m.z.x, m.y.x - m.x.y},
       {m.z.y - m.y.z, 1 + m.x.x - m.y.y - m.z.z, m.x.y + m.y.x, m.x.z + m.z.x},
       {m.x.z - m.z.x, m.x.y + m.y.x, 1 - m.x.x + m.y.y - m.z.z, m.y.z + m.z.y},
       {m.y.x - m.x.y, m.x.z + m.z.x, m.y.z + m.z.y, 1 - m.x.x - m.y.y + m.z.z}}};
  const int best = std::ranges::max({0, 1, 2, 3}, {}, [&](int i) { return rows[i][i]; });
  std::array<double, 4> q = rows[best];
  for (double& component : q) component /= 2 * sqrt(rows[best][best]);
  return q;
}

// Whether the model has a place for each of the lens's terms.
bool holds(const ColmapCameraModel& model, ImageSize size, Lens lens) {
  for (const std::size_t place : model.places) lens.k[place] = 0;
  return model.lens == lens.model && lens.k == Lens::Coefficients{} &&
         (model.focal_lengths == 2 || lens == panorama(size));
}

// A camera's record, but for its id.
std::string calibration(ImageSize size, const Lens& lens) {
  const auto models = colmap_camera_models();
  const auto model = std::ranges::find_if(models, [&](const auto& one) { return holds(one, size, lens); });
  if (model == models.end())
    fail(Status::unsupported, "COLMAP has no model for this {} lens", name_of(lens.model));
  std::string bytes;
  append(bytes, std::int32_t(model - models.begin()), std::uint64_t(size.width), std::uint64_t(size.height));
  if (model->focal_lengths == 0) {
    append(bytes, double(size.width), double(size.height));
  } else {
    append(bytes, lens.fx, lens.fy, lens.cx, lens.cy);
  }
  for (const std::size_t place : model->places) append(bytes, lens.k[place]);
  return bytes;
}

}  // namespace

void write_colmap_model(const std::filesystem::path& folder, std::span<const Photo> photos,
                        std::span<const SeedPoint> points) {
  constexpr std::uint64_t kEmptyList = 0;
  std::string cameras, images, points3d;
  std::map<std::string, std::uint32_t> camera_ids;
  std::uint32_t image_id = 0;
  for (const Photo& photo : photos) {
    const auto& [rotation, position] = photo.camera.pose;
    const auto [camera, is_new] =
        camera_ids.emplace(calibration(photo.camera.size, photo.camera.lens), camera_ids.size() + 1);
    if (is_new) {
      append(cameras, camera->second);
      cameras += camera->first;
    }
    append(images, ++image_id, quaternion_of(rotation), (rotation * position) * -1.0, camera->second);
    images += photo.name;
    append(images, '\0', kEmptyList);
  }
  std::uint64_t point_id = 0;
  for (const auto& [position, colour] : points) {
    constexpr double kReprojectionError = 0;
    append(points3d, ++point_id, position, colour.r, colour.g, colour.b, kReprojectionError, kEmptyList);
  }
  const ColmapModel model{folder};
  write_records(model.file("cameras"), camera_ids.size(), cameras);
  write_records(model.file("images"), photos.size(), images);
  write_records(model.file("points3D"), points.size(), points3d);
}

}  // namespace msp
