#include "fixtures.h"

namespace metrosplat::test {
namespace {

TEST(Map, ABuildersLidarAndGeoreferenceReachTheCaptureAndItsSnapshot) {
  const std::vector<std::uint8_t> pixels(3 * 32 * 24, 100);
  const Splats splats = random_splats(20, 0);
  CaptureBuilder builder;
  builder.add_photo({sizeof(msp_photo), "a", pixels.data(), pixels.size(), 3}, front_camera());
  builder.add_points(splats.positions.data(), pixels.data(), 20);
  builder.add_lidar(splats.positions.data(), nullptr, 10);
  EXPECT_EQ(Capture(builder).georeference().crs, nullptr);

  msp_georeference given = MSP_GEOREFERENCE_INIT;
  given.crs = "epsg:32615";
  given.scale = -1;
  EXPECT_THAT(msp_capture_builder_set_georeference(builder.get(), &given), IsRefused("positive scale"));
  given.scale = 2;
  builder.set_georeference(given);
  const Capture capture(builder);
  EXPECT_EQ(capture.info().lidar_points, 10);

  const Context context("cpu");
  const Scene scene = Trainer(context, capture, tiny_training(1)).snapshot();
  EXPECT_STREQ(scene.georeference().crs, "EPSG:32615");
  const msp_place place = locate(scene.georeference(), std::array{250000.0, 0.0, 5.0}.data());
  EXPECT_THAT((std::array{place.latitude, place.longitude, place.height}),
              testing::Pointwise(testing::DoubleNear(1e-9), {0, -93, 10}));

  const TempFolder folder;
  EXPECT_EQ(context.write_orthophoto(scene, "", folder / "heights.tif").epsg, 32615);
  EXPECT_TRUE(std::filesystem::exists(folder / "heights.tif"));
}

}  // namespace
}  // namespace metrosplat::test
