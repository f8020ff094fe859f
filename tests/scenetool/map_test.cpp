#include "support/gdal.h"
#include "tool.h"

namespace msp::test {
namespace {

using nlohmann::json;

class Map : public WithCapture {};

TEST_F(Map, InfoCountsTheDrivingLogsAndPlacesKitti) {
  MSP_SKIP_WITHOUT_DATA("kitti");
  MSP_SKIP_WITHOUT_DATA("ddad");
  const auto counts = [](const json& info) {
    return json{info["images"], info["cameras"],      info["frames"],
                info["sweeps"], info["lidar_points"], info["actors"]};
  };
  const json kitti = run_json({"info", real_data("kitti")});
  EXPECT_EQ(counts(kitti), (json{44, 2, 22, 22, 656696, 0}));
  EXPECT_NEAR(kitti["georeference"]["latitude"], 49.0308, 1e-4);
  EXPECT_EQ(counts(run_json({"info", real_data("ddad")})), (json{18, 6, 3, 3, 145319, 13}));
}

TEST_F(Map, BrightonKeepsItsPlaceFromPhotosToPlyToOrthophoto) {
  MSP_SKIP_WITHOUT_DATA("brighton");
  MSP_SKIP_WITHOUT_GDAL();
  const std::string brighton = real_data("brighton");
  const json capture = run_json({"info", brighton});
  EXPECT_NEAR(capture["gps"]["rms"], 0.43, 0.01);
  EXPECT_NEAR(capture["georeference"]["latitude"], 46.84265667, 1e-7);
  EXPECT_NEAR(capture["georeference"]["longitude"], -91.99400802, 1e-7);

  run_json({"train", brighton, "-o", scene_, "--steps", "20", "--downscale", "8", "--max-splats", "3k",
            "--device", "cpu"});
  run_json({"convert", scene_, path("scene.ply")});
  const json scene = run_json({"info", path("scene.ply")});
  for (const char* key : {"crs", "scale", "rotation", "translation"})
    EXPECT_EQ(scene["georeference"][key], capture["georeference"][key]);
  EXPECT_NEAR(scene["georeference"]["latitude"], 46.84266, 3e-4);

  EXPECT_EQ(run_json({"render", path("scene.ply"), "-o", path("map"), "--ortho", "0.5"})["crs"],
            "EPSG:32615");
  const json corner = gdal_info(path("map/orthophoto.tif"))["wgs84Extent"]["coordinates"][0][0];
  EXPECT_NEAR(corner[0], -91.9950, 0.0005);
  EXPECT_NEAR(corner[1], 46.8433, 0.0005);
  const auto [east, north, unused] =
      gdal_transform("EPSG:4326", "EPSG:32615", {-91.99400802, 46.84265667, 0});
  EXPECT_NEAR(gdal_values(path("map/height.tif"), east, north).at(0), 160, 10);
}

TEST_F(Map, LidarMayBeGivenSeveralTimesAndBeforeTheCapture) {
  write_bytes(path("a b.ply"),
              "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\n"
              "property float z\nend_header\n0 0 0\n0.1 0 0\n");
  EXPECT_EQ(
      run_json({"info", "--lidar", path("a b.ply"), capture_, "--lidar", path("a b.ply")})["lidar_points"],
      4);
  EXPECT_EQ(
      run_json({"info", capture_, "--lidar", path("a b.ply"), "--max-lidar-points", "1"})["lidar_points"], 1);
  EXPECT_THAT(run(train({"--steps", "1", "--lidar", path("a b.ply")})), Exits(0, ""));
  EXPECT_THAT(run(train({"--lidar", path("absent.las")})), Exits(1, "absent.las"));
  EXPECT_THAT(run({"info", scene_, "--lidar", path("a b.ply")}), Exits(2, "is a scene"));
}

TEST_F(Map, WithoutAGeoreferenceSaysSoAndRefusesOptionsThatMakeNoSense) {
  EXPECT_TRUE(run_json({"info", capture_})["georeference"].is_null());
  EXPECT_THAT(run({"info", capture_, "--crs", "EPSG:4326"}), Exits(1, "in degrees"));
  run_json(train({"--steps", "1"}));
  const auto render = [&](const Arguments& options) {
    Arguments all{"render", scene_, "-o", path("map"), "--ortho"};
    all.insert(all.end(), options.begin(), options.end());
    return run(all);
  };
  EXPECT_THAT(render({"0.05", "--bounds", "-1,-1,1,1"}), Exits(0, "no georeference"));
  EXPECT_THAT(files_in(path("map")), testing::ElementsAre("height.tif", "orthophoto.tif"));
  EXPECT_THAT(render({"0"}), Exits(2, "positive"));
  EXPECT_THAT(render({"1", "--orbit", "2"}), Exits(2, "excludes"));
  EXPECT_THAT(render({"1", "--bounds", "1,1,0,0"}), Exits(2, "west, south"));
}

}  // namespace
}  // namespace msp::test
