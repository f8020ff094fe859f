#include "drive_fixtures.h"

namespace msp::test {
namespace {

constexpr Vec3d kLow{-20, -15, -1}, kHigh{30, 25, 1000};

double range_in_yard(const Vec3d& from, const Vec3d& direction) {
  double range = HUGE_VAL;
  for (int axis = 0; axis < 3; ++axis) {
    const double wall = direction[axis] > 0 ? kHigh[axis] : kLow[axis];
    if (direction[axis] != 0) range = std::min(range, (wall - from[axis]) / direction[axis]);
  }
  return range;
}

}  // namespace

Mat3d yaw_matrix(double angle) {
  return {{std::cos(angle), -std::sin(angle), 0}, {std::sin(angle), std::cos(angle), 0}, {0, 0, 1}};
}

void expect_near(const Vec3d& a, const Vec3d& b, double tolerance) {
  for (int axis = 0; axis < 3; ++axis) EXPECT_NEAR(a[axis], b[axis], tolerance) << "axis " << axis;
}

void expect_near(const Rigid& a, const Rigid& b, double tolerance) {
  expect_near(a.position, b.position, tolerance);
  expect_near(a.rotation.x, b.rotation.x, tolerance);
  expect_near(a.rotation.y, b.rotation.y, tolerance);
}

Rigid vehicle_at(double time) {
  return {yaw_matrix(time / 2), {20 * std::sin(time / 2), 20 * (1 - std::cos(time / 2)), 0}};
}

Drive bend_drive() {
  Drive drive{.frames = {0, 0.1, 0.2, 0.3, 0.4}};
  for (int key = -2; key <= 6; ++key) drive.ego.keys.push_back({key / 10.0, vehicle_at(key / 10.0)});
  drive.cameras = {
      {"front", {{16, 12}, {20, 21, 8.25, 6}, Pose::look_at({1.5, 0, 0.5}, {9, 0, 0.5}, {0, 0, 1}), 0.01}},
      {"left", {{8, 10}, {9, 9, 4, 5}, Pose::look_at({1, 0.4, 0.5}, {2, 9, 0}, {0, 0, 1}), -0.02}}};
  drive.lidars = {{.name = "roof",
                   .mount = {yaw_matrix(0.02), {0.8, -0.3, 0.8}},
                   .eye = {0, 0, 0.15},
                   .elevations = {0.05, 0, -0.03, -0.06, -0.1},
                   .least_azimuth = -kPi,
                   .most_azimuth = kPi,
                   .azimuth_step = kPi / 45,
                   .period = 0.1,
                   .least_range = 1,
                   .most_range = 80}};
  drive.actors = {{"passing",
                   "Car",
                   {4, 2, 1.5},
                   {{{0, {yaw_matrix(3), {20, 4, 0}}}, {1, {yaw_matrix(3), {10, 5, 0}}}}},
                   0.05,
                   0.35},
                  {"parked", "Van & <trailer>", {5, 2, 2}, {{{0, {yaw_matrix(0.3), {12, -6, 0}}}}}}};
  return drive;
}

double miss_of_yard(const Vec3d& point) {
  const Vec3d inside = min(point - kLow, kHigh - point);
  return std::abs(std::min({inside.x, inside.y, inside.z}));
}

std::vector<LidarPoint> sweep_of_yard(const Lidar& lidar, double time) {
  std::vector<LidarPoint> points;
  for (int beam = 0; beam < std::ssize(lidar.elevations); ++beam) {
    for (int step = 0; step < std::lround(2 * kPi / lidar.azimuth_step); ++step) {
      const double azimuth = std::remainder((step + 0.5) * lidar.azimuth_step, 2 * kPi),
                   up = lidar.elevations[beam];
      const Vec3d direction{std::cos(up) * std::cos(azimuth), std::cos(up) * std::sin(azimuth), std::sin(up)};
      const Rigid pose = vehicle_at(time - azimuth / (2 * kPi) * lidar.period) * lidar.mount;
      const double range = range_in_yard(pose(lidar.eye), pose.rotation * direction);
      points.push_back({cast<float>(lidar.eye + direction * range), float(step) / 1000, beam});
    }
  }
  return points;
}

std::filesystem::path write_drive(const std::filesystem::path& folder, const Drive& drive,
                                  const std::optional<Georeference>& georeference) {
  DriveWriter writer(folder, drive, georeference, DriveWriter::PhotoFormat::png);
  for (std::size_t frame = 0; frame < drive.frames.size(); ++frame) {
    for (std::size_t i = 0; i < drive.cameras.size(); ++i)
      writer.write_photo(i, frame, random_image(drive.cameras[i].camera.size, 10 * frame + i));
    for (std::size_t i = 0; i < drive.lidars.size(); ++i)
      writer.write_sweep(i, frame,
                         sweep_of_yard(drive.lidars[i], drive.frames[frame] + drive.lidars[i].delay));
  }
  writer.finish();
  return DriveWriter::drive_folder(folder);
}

std::size_t points_in_box(const Sweep& sweep, const Actor& actor) {
  const Rigid to_box = actor.track.at(sweep.time).inverse() * sweep.pose;
  return std::ranges::count_if(sweep.read(), [&](const LidarPoint& point) {
    const Vec3d p = to_box(cast<double>(point.position)) * 2.0;
    return std::abs(p.x) <= actor.size.x && std::abs(p.y) <= actor.size.y && std::abs(p.z) <= actor.size.z;
  });
}

std::size_t points_on_photo(const Sweep& sweep, const Camera& camera) {
  const Rigid to_camera = camera.pose.rigid().inverse() * sweep.pose;
  return std::ranges::count_if(sweep.read(), [&](const LidarPoint& point) {
    const Vec3d p = to_camera(cast<double>(point.position));
    const double u = camera.lens.fx * p.x / p.z + camera.lens.cx - 0.5,
                 v = camera.lens.fy * p.y / p.z + camera.lens.cy - 0.5;
    return p.z > 0 && u >= 0 && u < camera.size.width && v >= 0 && v < camera.size.height;
  });
}

std::uint64_t points_of(const Capture& capture) {
  std::uint64_t count = 0;
  for (const Sweep& sweep : capture.sweeps) count += sweep.point_count;
  return count;
}

void replace_in(const std::filesystem::path& file, const std::string& from, const std::string& to) {
  std::string text = read_bytes(file);
  ASSERT_THAT(text, testing::HasSubstr(from));
  write_bytes(file, text.replace(text.find(from), from.size(), to));
}

}  // namespace msp::test
