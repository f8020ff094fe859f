#include <nlohmann/json.hpp>

#include "capture/diagnosis.h"
#include "core/file.h"
#include "drive_fixtures.h"
#include "interchange/sog/archive.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

TEST(DdadSample, HasItsKnownCountsAndGeometry) {
  MSP_SKIP_WITHOUT_DATA("ddad");
  const auto [capture, warnings] = open(real_data("ddad"));
  EXPECT_THAT(warnings, testing::IsEmpty());
  diagnose(capture, Monitor([](LogLevel, const std::string& message) { ADD_FAILURE() << message; }, {}));
  const Drive& drive = *capture.drive;
  EXPECT_THAT(drive.frames, testing::Pointwise(testing::DoubleNear(1e-9), {0.0, 0.990458, 2.000928}));
  ASSERT_EQ(capture.photos.size(), 18);
  EXPECT_EQ(points_of(capture), 145319);
  const Sweep& first = capture.sweeps.front();
  EXPECT_EQ(first.point_count, 47230);
  const LidarPoint point = first.read().front();
  expect_near(cast<double>(point.position), {5.0658, -3.6595, 0.2017}, 1e-4);
  EXPECT_NEAR(point.intensity, 0.0784, 1e-4);
  expect_near(first.pose.position, {}, 0);
  expect_near(first.pose.to_body(capture.sweeps.back().pose.position), {2.534, 0, -0.003}, 1e-3);
  expect_near(first.pose.to_body(capture.photos[0].camera.pose.position), {1.4367, 0.2859, 1.5626}, 1e-4);
  expect_near(first.pose.to_body(capture.photos[3].camera.pose.position), {1.4764, 0.4572, 1.5760}, 1e-4);
  expect_near(drive.cameras[0].camera.pose.position, {1.4855, 0.2862, 1.5617}, 1e-4);
  EXPECT_NEAR(points_on_photo(first, capture.photos[0].camera), 5157, 3);
  EXPECT_NEAR(points_on_photo(first, capture.photos[3].camera), 11916, 3);
  EXPECT_EQ(drive.lidars.at(0).period, 0);
  EXPECT_GT(rays_of(first.read(), drive.lidars[0]).size(), 47000);
  EXPECT_EQ(std::ranges::count_if(drive.actors, [](const Actor& actor) { return actor.is_there(0); }), 13);
  const auto car = std::ranges::find(drive.actors, "1740587446", &Actor::name);
  ASSERT_NE(car, drive.actors.end());
  EXPECT_EQ(car->kind, "Car");
  EXPECT_NEAR(points_in_box(first, *car), 622, 3);
}

// One sample, with the zeros left out as protocol buffers do.
class Dgp : public testing::Test {
 protected:
  Dgp() {
    write_bytes(scene_, R"({"samples": [{"id": {"timestamp": "2464-01-01T00:00:00Z"}, "calibration_key": "c",
        "datum_keys": ["p", "i"]}], "data": [
      {"key": "i", "id": {"name": "eye", "timestamp": "2463-12-31T23:59:59.75Z"}, "datum": {"image": {"filename": "i.jpg",
        "width": 32, "height": 24, "pose": {"rotation": {"qw": 1}, "translation": {"x": 1001}}}}},
      {"key": "p", "id": {"name": "top", "timestamp": "2464-01-01T00:00:00Z"}, "datum": {"point_cloud": {"filename": "p.npz",
        "point_format": ["INTENSITY", "X", "Y", "Z"], "pose": {"rotation": {"qz": 1}, "translation": {"x": 1000}}}}}]})");
    write_bytes(folder_ / "one/i.jpg", jpeg_bytes(flat_image({16, 12}, {})));
    write_lens("");
    write_cloud("'<f4', 'fortran_order': True, 'shape': (2, 4)");
  }

  void write_lens(const std::string& terms) const {
    write_bytes(folder_ / "one/calibration/c.json",
                R"({"names": ["top", "eye"], "extrinsics": [{"rotation": {"qw": 1}}, {"rotation": {"qw": 1}}],
                    "intrinsics": [{}, {"fx": 40, "fy": 40, "cx": 15.5, "cy": 11.5)" +
                    terms + "}]}");
  }

  void write_cloud(const std::string& description) const {
    const float columns[] = {0.5F, 0.25F, 10, 20, 1, 2, 3, 4};
    const std::string header = "{'descr': " + description + ", }\n";
    const std::string npy = std::string("\x93NUMPY\1\0", 8) + char(header.size()) + '\0' + header +
                            std::string(reinterpret_cast<const char*>(columns), sizeof columns);
    const auto bytes = std::as_bytes(std::span(npy));
    OutputFile output(folder_ / "one/p.npz");
    sog::write_archive(std::vector<sog::NamedBytes>{{"data.npy", {bytes.begin(), bytes.end()}}}, output);
    output.commit();
  }

  TempFolder folder_;
  fs::path scene_ = folder_ / "one/scene_abc.json";
};

TEST_F(Dgp, ReadsColumnsByNameAndFitsLensesToSmallerPhotos) {
  write_bytes(folder_ / "scene_dataset_v1.0.json", "{}");
  for (const fs::path& path :
       {folder_.path(), folder_ / "one", scene_, folder_ / "scene_dataset_v1.0.json"}) {
    const Capture capture = open(path).capture;
    const Camera& camera = capture.photos.at(0).camera;
    EXPECT_EQ(camera.lens, (Lens{20, 20, 8, 6}));
    EXPECT_EQ(capture.drive->cameras[0].camera.lens, camera.lens);
    EXPECT_EQ(std::pair(camera.time, camera.pose.position.x), std::pair(-0.25, 1.0));
    const LidarPoint point = capture.sweeps.at(0).read().at(1);
    expect_near(in_world(point, capture.sweeps[0], capture.drive->lidars[0]).position, {-20, -2, 4}, 1e-9);
    EXPECT_EQ(point.intensity, 0.25F);
  }
  write_lens(R"(, "fisheye": 1, "k1": 0.1, "k4": 0.2)");
  EXPECT_EQ(open(scene_).capture.photos[0].camera.lens,
            (Lens{20, 20, 8, 6, LensModel::fisheye, {0.1, 0, 0, 0, 0, 0.2}}));
}

TEST_F(Dgp, TakesTimesInAnyZone) {
  replace_in(scene_, "2463-12-31T23:59:59.75Z", "2464-01-01T05:29:59.75+05:30");
  EXPECT_EQ(open(scene_).capture.photos.at(0).camera.time, -0.25);
  replace_in(scene_, "2464-01-01T05:29:59.75+05:30", "2463-12-31T20:29:59.75-03:30");
  EXPECT_EQ(open(scene_).capture.photos.at(0).camera.time, -0.25);
  replace_in(scene_, "-03:30", "-3");
  expect_refused(scene_, Status::corrupt, {"scene_abc.json", "is not a time"});
}

TEST_F(Dgp, RefusesWhatItCannotRead) {
  write_cloud("'<f4', 'fortran_order': False, 'shape': (3, 4)");
  expect_refused(scene_, Status::corrupt, {"p.npz", "32 bytes, not 48"});
  write_cloud("'<f4', 'fortran_order': False, 'shape': (99999999999, 4)");
  expect_refused(scene_, Status::unsupported, {"p.npz", "rows"});
  write_cloud("'>i4', 'fortran_order': False, 'shape': (2, 4)");
  expect_refused(scene_, Status::unsupported, {"p.npz", ">i4"});
  write_cloud("[('X', '<f4'), ('Y', '<f4')], 'fortran_order': False, 'shape': (4,)");
  expect_refused(scene_, Status::unsupported, {"p.npz", "records"});
  write_bytes(folder_ / "one/p.npz", "PK");
  expect_refused(scene_, Status::corrupt, {"p.npz", "ZIP"});
  write_lens(R"(, "xi": 0.5)");
  expect_refused(scene_, Status::unsupported, {"scene_abc.json", "eye", "xi"});
  replace_in(scene_, R"(["p", "i"])", R"(["q"])");
  expect_refused(scene_, Status::corrupt, {"sample 0", "\"q\""});
}

// The bend, far from the origin: cameras at 10 Hz, a lidar at 20 Hz, and key frames at 5 Hz.
class NuScenes : public testing::Test {
 protected:
  static constexpr Vec3d kOffset{600, 1600, 0};
  static constexpr std::int64_t kStart = 1532402927000000;

  NuScenes() {
    tables_["scene"] = Json::parse(R"([{"token": "s", "name": "scene-0061"}])");
    tables_["category"] = Json::parse(R"([{"token": "k", "name": "vehicle.car"}])");
    tables_["instance"] = Json::parse(R"([{"token": "car", "category_token": "k"}])");
    add_channel("CAM_FRONT", "camera", 0, 100);
    add_channel("CAM_BACK", "camera", 60, 100);
    add_channel("LIDAR_TOP", "lidar", 30, 50);
    add_channel("RADAR_FRONT", "radar", 0, 100);
    for (int sample = 0; sample < 3; ++sample) {
      const std::string token = std::to_string(sample);
      tables_["sample"].push_back(
          {{"token", token}, {"scene_token", "s"}, {"timestamp", kStart + 30000 + 200000 * sample}});
      Json box = row(token, 0.5, {10.0 + sample, 3, 1});
      box.update({{"sample_token", token}, {"instance_token", "car"}, {"size", {2, 4.5, 1.5}}});
      tables_["sample_annotation"].push_back(box);
    }
  }

  static Json row(const std::string& token, double yaw, const Vec3d& at) {
    return {{"token", token},
            {"rotation", {std::cos(yaw / 2), 0, 0, std::sin(yaw / 2)}},
            {"translation", {at.x + kOffset.x, at.y + kOffset.y, at.z}}};
  }

  void add_channel(const std::string& name, const std::string& modality, int lag, int interval) {
    tables_["sensor"].push_back({{"token", name}, {"channel", name}, {"modality", modality}});
    Json calibration = row(name, -kPi / 2, Vec3d{1, 0, 0.8} - kOffset);
    calibration.update(
        {{"sensor_token", name}, {"camera_intrinsic", {{20, 0, 7.5}, {0, 21, 5.5}, {0, 0, 1}}}});
    tables_["calibrated_sensor"].push_back(calibration);
    for (int step = 0; step <= 400; step += interval) {
      const double time = (lag + step) / 1000.0;
      const std::string file = fmt::format("{}/{}/{:03}", step % 200 == 0 ? "samples" : "sweeps", name, step);
      tables_["ego_pose"].push_back(row(file, time / 2, vehicle_at(time).position));
      tables_["sample_data"].push_back({{"token", file},
                                        {"sample_token", std::to_string((step + 199) / 200)},
                                        {"ego_pose_token", file},
                                        {"calibrated_sensor_token", name},
                                        {"timestamp", kStart + 1000 * (lag + step)},
                                        {"is_key_frame", step % 200 == 0},
                                        {"filename", file},
                                        {"width", 16},
                                        {"height", 12}});
      if (modality == "camera") write_bytes(folder_ / file, jpeg_bytes(flat_image({16, 12}, {})));
      if (modality == "lidar") write_bytes(folder_ / file, sweep_bytes(time));
    }
  }

  static std::string sweep_bytes(double time) {
    const Lidar lidar{
        .mount = {yaw_matrix(-kPi / 2), {1, 0, 0.8}}, .elevations = {-0.1, 0, 0.1}, .azimuth_step = kPi / 45};
    std::string bytes;
    for (const auto& [p, intensity, beam] : sweep_of_yard(lidar, time)) {
      const float values[] = {p.x, p.y, p.z, 51, float(beam)};
      bytes.append(reinterpret_cast<const char*>(values), sizeof values);
    }
    return bytes;
  }

  fs::path write() const {
    for (const auto& [name, rows] : tables_)
      write_bytes(folder_ / "v1.0-mini" / (name + ".json"), rows.dump());
    return folder_.path();
  }

  TempFolder folder_;
  std::map<std::string, Json> tables_;
};

TEST_F(NuScenes, EveryFrontPhotoMakesAFrameForTheNearestOfEachSensor) {
  const auto [capture, warnings] = open(write());
  EXPECT_THAT(warnings, testing::IsEmpty());
  const Drive& drive = *capture.drive;
  EXPECT_THAT(drive.frames, testing::Pointwise(testing::DoubleNear(1e-9), {0.0, 0.1, 0.2, 0.3, 0.4}));
  ASSERT_EQ(capture.photos.size(), 10);
  ASSERT_EQ(capture.sweeps.size(), 5);
  const Photo& photo = capture.photos[6];
  EXPECT_EQ(photo.name, "sweeps/CAM_BACK/100");
  EXPECT_EQ(photo.frame, 1);
  EXPECT_NEAR(drive.cameras[photo.sensor].camera.time, 0.06, 1e-9);
  EXPECT_EQ(photo.camera.lens, (Lens{20, 21, 8, 6}));
  const Vec3d origin = vehicle_at(0.03).position;
  expect_near(photo.camera.pose.position + origin, vehicle_at(0.16)({1, 0, 0.8}), 1e-9);
  expect_near(photo.camera.velocity.angular, {0, 0, 0.5}, 1e-9);

  const Lidar& lidar = drive.lidars.at(0);
  EXPECT_THAT(lidar.elevations, testing::Pointwise(testing::DoubleNear(1e-6), {-0.1, 0.0, 0.1}));
  for (const LidarPoint& point : capture.sweeps[3].read()) {
    ASSERT_LT(miss_of_yard(in_world(point, capture.sweeps[3], lidar).position + origin), 1e-4);
    ASSERT_FLOAT_EQ(point.intensity, 0.2F);
  }
  const Actor& car = drive.actors.at(0);
  EXPECT_EQ(car.kind, "vehicle.car");
  expect_near(car.size, {4.5, 2, 1.5}, 0);
  expect_near(car.track.at(0.13), {yaw_matrix(0.5), Vec3d{10.5, 3, 1} - origin}, 1e-9);
  EXPECT_TRUE(car.is_there(-1) && car.is_there(1));
}

TEST_F(NuScenes, KeyFramesAloneSuffice) {
  fs::remove_all(folder_ / "sweeps");
  const auto [capture, warnings] = open(write());
  EXPECT_EQ(capture.drive->frames.size(), 3);
  EXPECT_EQ(capture.sweeps.size(), 3);
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("10 of 19 files are missing")));
}

TEST_F(NuScenes, OneOfSeveralScenesMustBeNamed) {
  tables_["scene"].push_back({{"token", "t"}, {"name", "scene-0103"}});
  tables_["sample"].push_back({{"token", "other"}, {"scene_token", "t"}});
  expect_refused(write(), Status::unsupported, {"2 scenes", "v1.0-mini/scene-0061"});
  EXPECT_EQ(open(folder_ / "v1.0-mini/scene-0061").capture.photos.size(), 10);
  expect_refused(folder_ / "v1.0-mini/scene-9", Status::io, {"\"scene-9\""});
}

TEST_F(NuScenes, DamageIsRefused) {
  tables_["ego_pose"].erase(0);
  expect_refused(write(), Status::corrupt, {"ego_pose_token", "samples/CAM_FRONT/000"});
  tables_["sample_data"][0].erase("sample_token");
  expect_refused(write(), Status::corrupt, {"sample_data.json", "sample_token"});
  tables_["sample"] = {{"token", "0"}};
  expect_refused(write(), Status::corrupt, {"sample.json", "not an array"});
}

}  // namespace
}  // namespace msp::test
