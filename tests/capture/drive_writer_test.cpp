#include <sstream>

#include "capture/image_io.h"
#include "drive_fixtures.h"
#include "map/earth.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;

// The numbers that follow a key in a file.
std::vector<double> numbers_after(const fs::path& file, const std::string& key) {
  const std::string text = read_bytes(file);
  std::istringstream words(text.substr(text.find(key) + key.size()));
  return {std::istream_iterator<double>(words), {}};
}

Rigid rigid_in(const fs::path& file) {
  const std::vector<double> r = numbers_after(file, "R:"), t = numbers_after(file, "T:");
  return {{{r[0], r[1], r[2]}, {r[3], r[4], r[5]}, {r[6], r[7], r[8]}}, {t[0], t[1], t[2]}};
}

TEST(DriveWriter, ALogReadsBackAsTheSameDrive) {
  const TempFolder folder;
  Drive drive = bend_drive();
  drive.cameras.push_back(drive.cameras[0]);
  drive.cameras[2].name = "pêche";
  drive.cameras[2].camera.lens = {7, 7, 8, 6, LensModel::fisheye, {0.01, 0, 0, 0, -0.002}};
  drive.cameras[2].camera.shutter = {-0.01, 0.03, 0.005};
  drive.lidars.push_back(drive.lidars[0]);
  drive.lidars[1].name = "bumper";
  drive.lidars[1].delay = 0.03;
  drive.lidars[1].period = -0.05;
  drive.lidars[1].elevations = {-0.1, 0.1, 0};
  const Georeference place = east_north_up({48, 11, 500});
  const fs::path first = write_drive(folder / "a/día 1", drive, place);
  EXPECT_EQ(first, folder / "a/día 1/día 1_drive_0001_sync");

  const auto [capture, warnings] = open(folder / "a/día 1");
  EXPECT_THAT(warnings, testing::IsEmpty());
  ASSERT_EQ(capture.photos.size(), 15);
  ASSERT_EQ(capture.sweeps.size(), 10);
  const Photo& photo = capture.photos[13];
  EXPECT_EQ(photo.name, "image_04/0000000003.png");
  EXPECT_EQ(std::pair(*photo.frame, photo.sensor), std::pair(3U, 2U));
  EXPECT_EQ(photo.camera.lens, drive.cameras[2].camera.lens);
  EXPECT_DOUBLE_EQ(photo.camera.time, 0.31);
  EXPECT_EQ(std::tuple(photo.camera.shutter.across, photo.camera.shutter.down, photo.camera.shutter.exposure),
            std::tuple(-0.01, 0.03, 0.005));
  expect_near(photo.camera.pose.rigid(), vehicle_at(0.31) * drive.cameras[2].camera.pose.rigid(), 1e-4);
  expect_near(photo.camera.velocity.linear, yaw_matrix(0.155) * Vec3d{10, 0.75, 0}, 0.01);
  EXPECT_EQ(load_photo(photo, 1).pixels, random_image({16, 12}, 32).pixels);

  const Sweep& sweep = capture.sweeps[5];
  EXPECT_EQ(std::pair(sweep.frame, sweep.lidar), std::pair(2U, 1U));
  EXPECT_DOUBLE_EQ(sweep.time, 0.23);
  EXPECT_TRUE(std::ranges::equal(
      sweep.read(), sweep_of_yard(drive.lidars[1], 0.2 + 0.03), [](LidarPoint a, LidarPoint b) {
        return length(a.position - b.position) == 0 && a.intensity == b.intensity && a.beam == b.beam;
      }));
  const Drive& back = *capture.drive;
  EXPECT_EQ(back.frames, drive.frames);
  EXPECT_EQ(back.cameras[2].name, "pêche");
  EXPECT_EQ(back.lidars[1].elevations, drive.lidars[1].elevations);
  EXPECT_EQ(std::pair(back.actors[0].appears, back.actors[1].leaves), std::pair(0.05, HUGE_VAL));
  expect_near(back.actors[0].track.keys[1].pose, drive.actors[0].track.keys[1].pose, 0);
  expect_near(capture.georeference->translation, place.translation, 0);
  EXPECT_EQ(read_bytes(write_drive(folder / "b", back, capture.georeference) / "rig.json"),
            read_bytes(first / "rig.json"));
}

TEST(DriveWriter, NeedsNoLidar) {
  const TempFolder folder;
  Drive drive = bend_drive();
  drive.lidars.clear();
  drive.cameras.pop_back();
  const fs::path own = write_drive(folder.path(), drive);
  for (const bool has_rig : {true, false}) {
    if (!has_rig) fs::remove(own / "rig.json");
    const Capture capture = open(folder.path()).capture;
    EXPECT_EQ(capture.photos.size(), 5);
    EXPECT_TRUE(capture.sweeps.empty() && capture.drive->lidars.empty());
    EXPECT_EQ(capture.drive->actors.size(), 2);
  }
}

TEST(DriveWriter, TheFormulasOfKittisToolsGiveItsPosesAndPixels) {
  const TempFolder folder;
  const Drive drive = bend_drive();
  const fs::path own = write_drive(folder.path(), drive);
  const std::vector<double> fix = numbers_after(own / "oxts/data/0000000003.txt", "");
  ASSERT_EQ(fix.size(), 30);
  const Vec3d mercator{fix[1] * kPi / 180, std::log(std::tan(kPi / 4 + fix[0] * kPi / 360)), 0};
  expect_near({yaw_matrix(fix[5]), mercator * 6378137.0}, vehicle_at(0.3), 1e-6);
  EXPECT_NEAR(fix[8], 10, 0.01);    // Forward speed.
  EXPECT_NEAR(fix[12], 5, 0.05);    // Acceleration to the left.
  EXPECT_NEAR(fix[19], 0.5, 1e-6);  // Rate of yaw.
  EXPECT_THAT(read_bytes(own / "velodyne_points/timestamps_start.txt"),
              testing::StartsWith("2000-01-01 11:59:59.950000000\n2000-01-01 12:00:00.050000000\n"));

  const Vec3d on_vehicle{3, 6, 1}, seen = drive.cameras[1].camera.pose.rigid().to_body(on_vehicle);
  const Vec3d x =
      rigid_in(folder / "calib_velo_to_cam.txt")(rigid_in(folder / "calib_imu_to_velo.txt")(on_vehicle));
  const std::vector<double> p = numbers_after(folder / "calib_cam_to_cam.txt", "P_rect_03:");
  const auto row = [&](int i) { return dot(Vec3d{p[4 * i], p[4 * i + 1], p[4 * i + 2]}, x) + p[4 * i + 3]; };
  EXPECT_NEAR(row(0) / row(2), 9 * seen.x / seen.z + 3.5, 1e-9);
  EXPECT_NEAR(row(1) / row(2), 9 * seen.y / seen.z + 4.5, 1e-9);
}

TEST(DriveWriter, WritesDepthsAndLabels) {
  const TempFolder folder;
  DriveWriter writer(folder.path(), bend_drive(), {}, DriveWriter::PhotoFormat::jpeg);
  std::vector<float> depths{1.5F, 255.9F, 300, NAN, -1};
  std::vector<std::uint16_t> labels{2, 0, 40000};
  writer.write_sweep(0, 4, std::vector<LidarPoint>(3), labels);
  depths.resize(80);
  labels.resize(80);
  writer.write_depths(1, 4, depths);
  writer.write_labels(1, 4, labels);
  writer.write_photo(1, 4, flat_image({8, 10}, {}));
  expect_failure([&] { writer.write_depths(0, 4, depths); }, Status::argument, {"80 pixels", "192"});
  expect_failure([&] { writer.write_labels(1, 5, labels); }, Status::argument, {"no frame 5"});
  writer.finish();
  const fs::path own = DriveWriter::drive_folder(folder.path());
  const std::vector<std::uint16_t> levels = decode_grey_png(own / "depth_03/data/0000000004.png", {8, 10});
  EXPECT_THAT(std::vector(levels.begin(), levels.begin() + 5), testing::ElementsAre(384, 65510, 0, 0, 0));
  EXPECT_EQ(decode_grey_png(own / "instance_03/data/0000000004.png", {8, 10}), labels);
  EXPECT_EQ(read_bytes(own / "velodyne_points/instances/0000000004.bin"), std::string("\2\0\0\0\x40\x9c", 6));
  EXPECT_EQ(open(own).capture.photos.at(0).name, "image_03/0000000004.jpg");
}

TEST(DriveWriter, ReplacesOnlyItsOwnLogAndOnlyWhenItFinishes) {
  const TempFolder folder;
  Drive drive = bend_drive();
  const auto abandon = [&](const fs::path& place) {
    DriveWriter(place, drive, {}, DriveWriter::PhotoFormat::png).write_photo(1, 0, flat_image({8, 10}, {}));
  };
  abandon(folder / "old");
  EXPECT_TRUE(fs::is_empty(folder.path()));
  write_drive(folder / "old", drive);
  fs::rename(folder / "old", folder / "log");
  write_bytes(folder / "log/notes.txt", "mine");
  abandon(folder / "log");
  EXPECT_EQ(open(folder / "log").capture.photos.size(), 10);

  drive.frames.resize(2);
  write_drive(folder / "log", drive);
  EXPECT_EQ(open(folder / "log").capture.photos.size(), 4);
  EXPECT_EQ(read_bytes(folder / "log/notes.txt"), "mine");
  expect_failure([&] { abandon(folder.path()); }, Status::argument, {"holds other files"});
  drive.frames.clear();
  expect_failure([&] { abandon(folder / "new"); }, Status::argument, {"no frames"});
}

TEST(DriveWriter, ADamagedRigIsRefusedByName) {
  const TempFolder folder;
  const fs::path own = write_drive(folder.path(), bend_drive()), rig = own / "rig.json";
  const std::string sound = read_bytes(rig);
  const auto expect_refusal = [&](const char* from, const char* to, Status status, const char* cause) {
    replace_in(rig, from, to);
    expect_refused(folder.path(), status, {"rig.json", cause});
    write_bytes(rig, sound);
  };
  expect_refusal("\"version\": 1", "\"version\": 2", Status::version, "later release");
  expect_refusal("\"pinhole\"", "\"pin\"", Status::unsupported, "cameras[0]");
  expect_refusal("\"period\": 0.1", "\"period\": 99", Status::corrupt, "lidar \"roof\"");
  expect_refusal("\"ego\"", "\"car\"", Status::corrupt, "\"ego\" is missing");
  write_bytes(own / "velodyne_points/beams/0000000001.bin", "ab");
  expect_failure([&] { open(folder.path()).capture.sweeps[1].read(); }, Status::corrupt,
                 {"beams/0000000001.bin"});
}

}  // namespace
}  // namespace msp::test
