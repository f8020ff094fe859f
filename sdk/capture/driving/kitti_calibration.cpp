#include <algorithm>

#include "capture/driving/kitti.h"
#include "capture/driving/log.h"
#include "capture/reconstruction.h"
#include "core/file.h"
#include "core/text.h"
#include "scene/validity.h"

namespace msp::kitti {
namespace {

namespace fs = std::filesystem;

// Lines of the form "key: numbers".
class Table {
 public:
  explicit Table(const fs::path& file) : lines_(lines_of(file)) {}

  std::vector<double> numbers(const std::string& key, std::size_t count) const {
    const auto line = std::ranges::find_if(lines_, [start = lower_case(key) + ':'](const Line& one) {
      return lower_case(one.text).starts_with(start);
    });
    if (line == lines_.end()) fail(Status::corrupt, "it has no {}", key);
    std::vector<double> values = numbers_of(std::string_view(line->text).substr(key.size() + 1), key, count);
    if (values.size() > count)
      fail(Status::corrupt, "its {} has {} numbers, not {}", key, values.size(), count);
    return values;
  }

  Mat3d rotation(const std::string& key) const {
    const std::vector<double> m = numbers(key, 9);
    const Mat3d matrix{{m[0], m[1], m[2]}, {m[3], m[4], m[5]}, {m[6], m[7], m[8]}};
    if (!is_rotation(matrix)) fail(Status::corrupt, "its {} is not a rotation", key);
    return matrix;
  }

 private:
  std::vector<Line> lines_;
};

Rigid read_rigid(const fs::path& file) {
  return with_context(file.string(), [&] {
    const Table table(file);
    const std::vector<double> t = table.numbers("T", 3);
    return Rigid{table.rotation("R"), {t[0], t[1], t[2]}};
  });
}

// In the frame of the rectified camera 00. The projection is K [R | t], whose R is no turn in KITTI's own
// logs.
Camera read_camera(const Table& table, std::size_t number) {
  const std::string key = fmt::format("P_rect_{:02}", number);
  const std::vector<double> size = table.numbers(fmt::format("S_rect_{:02}", number), 2),
                            p = table.numbers(key, 12);
  const Vec3d across{p[0], p[1], p[2]}, down{p[4], p[5], p[6]}, forward{p[8], p[9], p[10]};
  const double cx = dot(across, forward), cy = dot(down, forward);
  const Vec3d x = across - forward * cx, y = down - forward * cy;
  const Mat3d rotation{normalised(x), normalised(y), forward};
  if (!is_rotation(rotation)) fail(Status::unsupported, "its {} is not that of a pinhole without skew", key);
  const Vec3d t{(p[3] - cx * p[11]) / length(x), (p[7] - cy * p[11]) / length(y), p[11]};
  return {stated_size(size[0], size[1]),
          from_opencv({length(x), length(y), cx, cy}),
          {rotation, t * rotation * -1.0}};
}

std::string words(const Vec3d& v) { return fmt::format("{:.12e} {:.12e} {:.12e}", v.x, v.y, v.z); }
std::string words(const Mat3d& m) { return fmt::format("{} {} {}", words(m.x), words(m.y), words(m.z)); }

constexpr std::string_view kHeading = "calib_time: 01-Jan-2000 00:00:00\n";

void write_rigid(const fs::path& file, const Rigid& rigid) {
  write_file(file, fmt::format("{}R: {}\nT: {}\n", kHeading, words(rigid.rotation), words(rigid.position)));
}

std::string camera_lines(std::size_t number, const Camera& camera, const Rigid& reference) {
  const Rigid to_camera = camera.pose.rigid().inverse() * reference;
  const Lens& lens = camera.lens;
  const Mat3d k{{lens.fx, 0, lens.cx - 0.5}, {0, lens.fy, lens.cy - 0.5}, {0, 0, 1}},
      m = k * to_camera.rotation;
  const Vec3d last = k * to_camera.position;
  const bool is_like_opencv = lens.model == LensModel::opencv || lens.model == LensModel::brown;
  const Lens::Coefficients d = is_like_opencv ? lens.k : Lens::Coefficients{};
  const std::string size = fmt::format("{} {}", camera.size.width, camera.size.height);
  const std::pair<const char*, std::string> entries[] = {
      {"S", size},
      {"K", words(k)},
      {"D", fmt::format("{} {} {} {} {}", d[0], d[1], d[2], d[3], d[4])},
      {"R", words(to_camera.rotation)},
      {"T", words(to_camera.position)},
      {"S_rect", size},
      {"R_rect", words(Mat3d{})},
      {"P_rect", fmt::format("{} {:.12e} {} {:.12e} {} {:.12e}", words(m.x), last.x, words(m.y), last.y,
                             words(m.z), last.z)}};
  std::string lines;
  for (const auto& [key, values] : entries) lines += fmt::format("{}_{:02}: {}\n", key, number, values);
  return lines;
}

}  // namespace

Calibration read_calibration(const fs::path& folder, std::span<const std::size_t> numbers) {
  Calibration result{read_rigid(folder / kImuToLidar).inverse()};
  const Rigid unrectified = result.lidar * read_rigid(folder / kLidarToCamera).inverse();
  with_context((folder / kCameraCalibration).string(), [&] {
    const Table table(folder / kCameraCalibration);
    const Rigid rectified = unrectified * Rigid{transposed(table.rotation("R_rect_00"))};
    for (const std::size_t number : numbers)
      result.cameras.push_back({camera_folder(number), read_camera(table, number).carried(rectified)});
  });
  return result;
}

void write_calibration(const fs::path& folder, const Drive& drive) {
  // Tools read four cameras' lines whether or not there are photos, so the first one stands in for the rest.
  constexpr std::size_t kLeastCameras = 4;
  const Rigid lidar = drive.lidars.empty() ? Rigid{} : drive.lidars.front().mount;
  const Camera first = drive.cameras.empty() ? Camera{{1, 1}, {}, Pose::look_at({}, {1, 0, 0}, {0, 0, 1})}
                                             : drive.cameras.front().camera;
  std::string text(kHeading);
  for (std::size_t number = 0; number < std::max(kLeastCameras, kFirstColourCamera + drive.cameras.size());
       ++number) {
    const bool exists = number >= kFirstColourCamera && number < kFirstColourCamera + drive.cameras.size();
    text += camera_lines(number, exists ? drive.cameras[number - kFirstColourCamera].camera : first,
                         first.pose.rigid());
  }
  write_file(folder / kCameraCalibration, text);
  write_rigid(folder / kImuToLidar, lidar.inverse());
  write_rigid(folder / kLidarToCamera, first.pose.rigid().inverse() * lidar);
}

}  // namespace msp::kitti
