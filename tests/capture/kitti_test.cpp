#include "capture/diagnosis.h"
#include "capture/driving/log.h"
#include "drive_fixtures.h"
#include "map/earth.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;

TEST(KittiSample, HasItsKnownCountsAndGeometry) {
  MSP_SKIP_WITHOUT_DATA("kitti");
  const Monitor silent([](LogLevel, const std::string& message) { ADD_FAILURE() << message; }, {});
  const Capture capture = open_capture(real_data("kitti"), silent, {.align_lidar = false});
  diagnose(capture, silent);
  const Drive& drive = *capture.drive;
  EXPECT_EQ(drive.frames.size(), 22);
  ASSERT_EQ(capture.photos.size(), 44);
  EXPECT_EQ(capture.photos[4].name, "image_02/0000000004.jpg");
  EXPECT_EQ(points_of(capture), 656696);
  const Sweep& first = capture.sweeps.front();
  const std::vector<LidarPoint> points = first.read();
  ASSERT_EQ(points.size(), 27843);
  expect_near(cast<double>(points[0].position), {52.301, 7.3, 1.995}, 1e-3);
  EXPECT_FLOAT_EQ(points[0].intensity, 0.12F);

  // These figures take a fix for its frame's pose, and every sensor to record at once.
  const Lidar& lidar = drive.lidars.at(0);
  const Rigid start = drive.ego.keys.front().pose * lidar.mount;
  expect_near(start.to_body((drive.ego.keys.back().pose * lidar.mount).position), {17.003, -0.016, 0.337},
              0.03);
  expect_near(lidar.mount.to_body(drive.cameras[0].camera.pose.position), {0.2701, 0.0579, -0.0720}, 1e-4);
  expect_near(lidar.mount.to_body(drive.cameras[1].camera.pose.position), {0.2703, -0.4748, -0.0749}, 1e-4);
  Sweep on_vehicle = first;
  on_vehicle.pose = lidar.mount;
  EXPECT_NEAR(points_on_photo(on_vehicle, drive.cameras[0].camera), 16889, 3);
  EXPECT_NEAR(points_on_photo(on_vehicle, drive.cameras[1].camera), 16962, 3);
  EXPECT_NEAR(from_geocentric(capture.georeference->translation).latitude, 49.030860615858, 1e-9);
  EXPECT_NEAR(length(first.velocity.linear), 7.36, 0.1);  // As the receiver has it.

  // An HDL-64E, cut to a quarter of a turn.
  EXPECT_EQ(lidar.elevations.size(), 64);
  EXPECT_EQ(std::pair(points.front().beam, points.back().beam), std::pair(0, 63));
  EXPECT_NEAR(lidar.least_azimuth, -kPi / 4, 1e-3);
  EXPECT_NEAR(lidar.most_azimuth, kPi / 4, 1e-3);
  EXPECT_NEAR(lidar.azimuth_step * 180 / kPi, 0.17, 0.01);
  EXPECT_NEAR(lidar.period, 0.1034, 1e-4);
}

// The mean difference in green, up to 30, between where a sweep's points land in the photos before and after
// it.
double colour_mismatch(const Capture& capture, std::size_t frame) {
  const Photo* photos[] = {&capture.photos[frame - 1], &capture.photos[frame + 1]};
  const Image images[] = {load_photo(*photos[0], 1), load_photo(*photos[1], 1)};
  double sum = 0, count = 0;
  for (const LidarPoint& point : capture.sweeps[frame].read()) {
    const Vec3d place = in_world(point, capture.sweeps[frame], capture.drive->lidars[0]).position;
    const auto green = [&](int i) {
      const Camera& camera = photos[i]->camera;
      const Vec3d p = camera.pose.rigid().to_body(place);
      const double u = camera.lens.fx * p.x / p.z + camera.lens.cx,
                   v = camera.lens.fy * p.y / p.z + camera.lens.cy;
      return u >= 0 && u < 1242 && v >= 0 && v < 375 ? images[i].pixels[int(v) * 1242 + int(u)].g : -1;
    };
    if (green(0) < 0 || green(1) < 0) continue;
    sum += std::min(30, std::abs(green(0) - green(1)));
    ++count;
  }
  return sum / count;
}

TEST(KittiSample, AligningItsSweepsMakesItsPhotosAgreeToo) {
  MSP_SKIP_WITHOUT_DATA("kitti");
  const Capture aligned = open(real_data("kitti")).capture,
                recorded = open_capture(real_data("kitti"), {}, {.align_lidar = false});
  double before = 0, after = 0;
  for (const std::size_t frame : {4, 12, 20}) {
    before += colour_mismatch(recorded, frame);
    after += colour_mismatch(aligned, frame);
  }
  EXPECT_LT(after, 0.9 * before);
}

class Kitti : public testing::Test {
 protected:
  // Without its rig.json, a log of ours is read as KITTI's own are.
  void write(const Drive& drive) {
    own_ = write_drive(date_, drive, east_north_up({49, 8, 100}));
    fs::remove(own_ / "rig.json");
  }

  TempFolder folder_;
  fs::path date_ = folder_ / "2020_02_02", own_;
};

TEST_F(Kitti, RealTrackletsHoldTheirPoints) {
  MSP_SKIP_WITHOUT_DATA("kitti/tracklets_0060");
  Drive drive = bend_drive();
  drive.ego.keys = {{}};
  drive.frames.resize(1);
  write(drive);
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(real_data("kitti/tracklets_0060"))) {
    if (entry.path().extension() == ".bin")
      write_bytes(own_ / "velodyne_points/data/0000000000.bin", read_bytes(entry));
    if (entry.path().extension() == ".xml") write_bytes(own_ / "tracklet_labels.xml", read_bytes(entry));
  }
  const Capture capture = open(own_).capture;
  std::vector<std::pair<std::string, std::size_t>> found;
  for (const Actor& actor : capture.drive->actors)
    found.emplace_back(actor.name, points_in_box(capture.sweeps[0], actor));
  using testing::Pair;
  EXPECT_THAT(found, testing::ElementsAre(Pair("Cyclist_0", 391), Pair("Car_1", 215), Pair("Car_3", 30)));
}

TEST_F(Kitti, GivesTheSensorsAndActorsInTheWorld) {
  const Drive truth = bend_drive();
  write(truth);
  const auto [capture, warnings] = open(folder_.path());
  EXPECT_THAT(warnings, testing::IsEmpty());
  const Drive& drive = *capture.drive;
  const Camera& camera = capture.photos.at(7).camera;
  expect_near(camera.pose.rigid(), vehicle_at(camera.time) * truth.cameras[1].camera.pose.rigid(), 1e-3);
  EXPECT_NEAR(camera.time, 0.18, 1e-8);
  EXPECT_NEAR(camera.lens.cx, 4, 1e-9);
  EXPECT_NEAR(drive.cameras[1].camera.time, -0.02, 1e-8);

  const Lidar& lidar = drive.lidars.at(0);
  EXPECT_THAT(lidar.elevations, testing::Pointwise(testing::DoubleNear(1e-4), truth.lidars[0].elevations));
  EXPECT_NEAR(lidar.eye.z, 0.15, 1e-3);
  EXPECT_NEAR(lidar.azimuth_step, kPi / 45, 1e-6);
  EXPECT_EQ(lidar.most_azimuth - lidar.least_azimuth, 2 * kPi);
  EXPECT_TRUE(std::ranges::equal(capture.sweeps[2].read(), sweep_of_yard(truth.lidars[0], 0.2), {},
                                 &LidarPoint::beam, &LidarPoint::beam));
  for (const LidarPoint& point : capture.sweeps[2].read())
    ASSERT_LT(miss_of_yard(in_world(point, capture.sweeps[2], lidar).position), 2e-3);

  ASSERT_EQ(drive.actors.size(), 2);
  const Actor &passing = drive.actors[0], &parked = drive.actors[1];
  expect_near(passing.track.at(0.25), truth.actors[0].track.at(0.25), 5e-3);
  expect_near(passing.size, {4, 2, 1.5}, 0);
  EXPECT_NEAR(passing.appears, 0.05, 0.005);
  EXPECT_NEAR(passing.leaves, 0.35, 0.005);
  EXPECT_EQ(parked.kind, "Van & <trailer>");
  EXPECT_EQ(parked.track.keys.size(), 1);
  expect_near(parked.track.at(9), truth.actors[1].track.at(0), 5e-3);
}

TEST_F(Kitti, AFixBelongsToItsOwnTimeAndNotItsFrames) {
  Drive drive = bend_drive();
  drive.lidars[0].delay = -0.02;
  write(drive);
  const Sweep sweep = open(own_).capture.sweeps.at(2);
  expect_near(sweep.pose, vehicle_at(0.18) * drive.lidars[0].mount, 1e-3);
}

TEST_F(Kitti, SweepsCorrectAReceiverThatIsTiltedAndShaky) {
  Drive drive = bend_drive();
  drive.lidars[0].azimuth_step = kPi / 180;
  drive.lidars[0].elevations.clear();
  for (int beam = 0; beam < 24; ++beam) drive.lidars[0].elevations.push_back(0.1 - 0.015 * beam);
  for (TrackKey& key : drive.ego.keys)
    key.pose =
        key.pose * Rigid{rotation_of({0, 0.012, 0.003 * std::sin(40 * key.time)}), {0.1 * key.time, 0, 0}};
  write(drive);
  const auto drift = [&](bool aligns) {
    const Capture capture = open_capture(own_, {}, {.align_lidar = aligns});
    const Rigid found = capture.sweeps[0].pose.inverse() * capture.sweeps[4].pose,
                &mount = drive.lidars[0].mount;
    const Vec3d far{20, 0, 0};
    return length(found(far) - ((vehicle_at(0) * mount).inverse() * vehicle_at(0.4) * mount)(far));
  };
  EXPECT_GT(drift(false), 0.06);
  EXPECT_LT(drift(true), 0.015);
}

TEST_F(Kitti, IsFoundFromNearbyUnlessThereAreSeveral) {
  write(bend_drive());
  fs::copy(own_ / "image_02", own_ / "image_00", fs::copy_options::recursive);
  for (const fs::path& path :
       {folder_.path(), date_, own_, own_ / "", date_ / "calib_cam_to_cam.txt", own_ / "tracklet_labels.xml"})
    EXPECT_EQ(open(path).capture.photos.at(0).name, "image_02/0000000000.png") << path;
  expect_failure([&] { open_capture(own_, {}, {.crs = "EPSG:32632"}); }, Status::argument, {"no CRS"});
  for (const char* colour : {"image_02", "image_03"}) fs::remove_all(own_ / colour);
  EXPECT_EQ(open(date_).capture.photos.at(0).name, "image_00/0000000000.png");
  fs::create_directories(date_ / "2020_02_02_drive_0002_sync/oxts");
  expect_refused(date_, Status::unsupported, {"2 driving logs", "drive_0001_sync"});
}

TEST_F(Kitti, MissingFilesAreLeftOutAndTheRestKeepTheirTimes) {
  write(bend_drive());
  fs::remove(own_ / "image_03/data/0000000001.png");
  fs::remove(own_ / "velodyne_points/data/0000000002.bin");
  replace_in(own_ / "velodyne_points/timestamps.txt", "2000-01-01 12:00:00.200000000", "");
  const auto [capture, warnings] = open(own_);
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("velodyne_points: 1 of 5"),
                                             testing::HasSubstr("image_03: 1 of 5")));
  EXPECT_THAT(capture.drive->frames, testing::Pointwise(testing::DoubleNear(1e-8), bend_drive().frames));
  EXPECT_NEAR(capture.photos.at(6).camera.time, 0.18, 1e-8);
  EXPECT_EQ(capture.sweeps.at(2).frame, 3);
}

TEST_F(Kitti, AGapKeepsItsPlaceInADriveThatWasCutShort) {
  write(bend_drive());
  for (const char* name : {"0000000001.png", "0000000004.png"}) fs::remove(own_ / "image_03/data" / name);
  const Capture whole_list = open(own_).capture;
  std::string times = read_bytes(own_ / "image_03/timestamps.txt");
  const std::size_t second = times.find('\n') + 1;
  write_bytes(own_ / "image_03/timestamps.txt", times.erase(second, times.find('\n', second) - second));
  const Capture with_gap = open(own_).capture;
  ASSERT_EQ(with_gap.photos.size(), 8);
  for (std::size_t photo = 0; photo < 8; ++photo)
    EXPECT_EQ(with_gap.photos[photo].camera.time, whole_list.photos.at(photo).camera.time);
}

TEST_F(Kitti, TextAsWindowsSavesItGivesTheSameDrive) {
  write(bend_drive());
  const Capture clean = open(own_).capture;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(date_)) {
    if (entry.path().extension() != ".txt" && entry.path().extension() != ".xml") continue;
    std::string saved = "\xef\xbb\xbf";
    for (const char c : read_bytes(entry)) saved += c == '\n' ? " \r\n\r\n" : std::string(1, c);
    write_bytes(entry, saved);
  }
  fs::rename(own_ / "image_03/data/0000000004.png", own_ / "image_03/data/0000000004.PNG");
  write_bytes(own_ / "image_03/data/._0000000004.png", "");
  const Capture saved = open(own_).capture;
  EXPECT_EQ(saved.drive->frames, clean.drive->frames);
  ASSERT_EQ(saved.photos.size(), 10);
  expect_near(saved.photos[9].camera.pose.rigid(), clean.photos[9].camera.pose.rigid(), 0);
  expect_near(saved.drive->actors.at(0).track.at(0.2), clean.drive->actors[0].track.at(0.2), 0);
}

TEST_F(Kitti, PointsInAnotherOrderHaveNoBeamsAndThoseThatAreNotFiniteAreDropped) {
  write(bend_drive());
  for (const fs::directory_entry& entry : fs::directory_iterator(own_ / "velodyne_points/data")) {
    std::string bytes = read_bytes(entry) + std::string(16, '\xff');
    auto* points = reinterpret_cast<std::array<char, 16>*>(bytes.data());
    std::shuffle(points, points + bytes.size() / 16, std::mt19937(1));
    write_bytes(entry, bytes);
  }
  const std::vector<LidarPoint> points = open(own_).capture.sweeps.at(0).read();
  EXPECT_EQ(points.size(), 450);
  EXPECT_EQ(std::ranges::count(points, LidarPoint::kUnknownBeam, &LidarPoint::beam), 450);
}

TEST_F(Kitti, DamageIsRefusedWithTheFileAndTheCause) {
  write(bend_drive());
  const auto expect_refusal = [&](const fs::path& file, const char* from, const char* to, const char* cause) {
    const std::string sound = read_bytes(file);
    replace_in(file, from, to);
    expect_refused(own_, Status::corrupt, {file.filename(), cause});
    write_bytes(file, sound);
  };
  expect_refusal(date_ / "calib_cam_to_cam.txt", "P_rect_03", "Q", "no P_rect_03");
  expect_refusal(date_ / "calib_velo_to_cam.txt", "R: ", "R: 1 ", "10 numbers");
  expect_refusal(date_ / "calib_imu_to_velo.txt", "T: ", "T: 0,5 ", "\"0,5\"");
  expect_refusal(own_ / "oxts/data/0000000001.txt", "", "91 ", "no place");
  expect_refusal(own_ / "oxts/data/0000000001.txt", "", "nan ", "not a finite number");
  expect_refusal(own_ / "oxts/timestamps.txt", "-01-01", "-02-30", "not a time");
  expect_refusal(own_ / "image_02/timestamps.txt", "\n", " ", "4 times");
  expect_refusal(own_ / "velodyne_points/data/0000000003.bin", "", "x", "truncated");
  expect_refusal(own_ / "tracklet_labels.xml", "</poses>", "", "not XML");
  expect_refusal(own_ / "tracklet_labels.xml", "<h>1.5", "<h>tall", "tracklet 0");
  replace_in(own_ / "velodyne_points/timestamps.txt", "00.3", "00.1");
  expect_refused(own_, Status::corrupt, {"do not rise"});
  fs::remove(date_ / "calib_imu_to_velo.txt");
  expect_refused(own_, Status::io, {"calib_imu_to_velo.txt"});
}

TEST(Actors, OnlyWhatMovesKeepsATrackAndItsLimits) {
  const std::vector<double> frames{0, 1, 2, 3, 4};
  const auto seen_at = [&](double length, std::initializer_list<std::pair<double, double>> places) {
    Actor actor{.size = {length, 1, 1}};
    for (const auto& [time, x] : places) actor.track.keys.push_back({time, {.position = {x, 0, 0}}});
    return tidied(actor, frames);
  };
  const Actor parked = seen_at(4, {{1, 5.3}, {2, 4.9}, {3, 5}});
  ASSERT_EQ(parked.track.keys.size(), 1);
  EXPECT_EQ(parked.track.keys[0].pose.position.x, 5);
  EXPECT_TRUE(parked.is_there(-100) && parked.is_there(100));
  const Actor strolling = seen_at(0.5, {{2, 5.6}, {0, 5}, {1, 5.3}, {1.01, 5.3}});
  EXPECT_EQ(strolling.track.keys.size(), 3);
  EXPECT_EQ(std::pair(strolling.appears, strolling.leaves), std::pair(-HUGE_VAL, 2.5));
  const Actor glimpsed = seen_at(4, {{4, 5}});
  EXPECT_EQ(std::pair(glimpsed.appears, glimpsed.leaves), std::pair(3.5, HUGE_VAL));
}

}  // namespace
}  // namespace msp::test
