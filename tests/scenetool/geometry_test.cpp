#include "tool.h"

namespace msp::test {
namespace {

using nlohmann::json;

using Geometry = WithCapture;

TEST_F(Geometry, PickAgreesWithTheMedianDepthImageAndNormalsHaveUnitLength) {
  run_json(train({"--steps", "200"}));
  run_json({"render", scene_, "-o", path("out"), "--cameras", capture_, "--only", "view_00007.png", "--depth",
            "--median", "--depth-unit", "0.001", "--normals", "--device", "cpu"});
  const auto pick = [&](const char* column, const char* row) {
    return run_json({"pick", scene_, capture_, "view_00007.png", column, row, "--device", "cpu"});
  };
  const json point = pick("20", "22");
  const std::size_t pixel = 22 * 48 + 20;
  EXPECT_NEAR(point.at("depth").get<double>(),
              0.001 * read_png(folder_ / "out/view_00007.depth.png").pixels[pixel][0], 0.001);
  // The table is 1.6 in radius, about the origin.
  EXPECT_LT(std::hypot(point.at("position").at(0).get<double>(), point.at("position").at(2).get<double>()),
            1.6);
  const auto [x, y, z, alpha] = read_png(folder_ / "out/view_00007.normal.png").pixels[pixel];
  EXPECT_NEAR(std::hypot(x / 32768.0 - 1, y / 32768.0 - 1, z / 32768.0 - 1), 1, 0.02);
  EXPECT_EQ(pick("0", "0").at("position"), nullptr);
  EXPECT_THAT(run({"pick", scene_, capture_, "view_00007.png", "48", "0"}),
              Exits(2, "not within the image of 48x36"));
}

using Remedies = WithCapture;

TEST_F(Remedies, AreRecordedByNameAndKeptWhenRefining) {
  for (const std::string name : {"exposure", "refine-poses", "sky", "robust"}) {
    run_json(train({"--steps", "20", "--" + name}));
    run_json({"train", capture_, "-o", scene_, "--refine", scene_, "--steps", "2", "--device", "cpu"});
    EXPECT_EQ(run_json({"info", scene_}).at("training").at("remedies"), json({name}));
  }
  EXPECT_THAT(run(train({"--refine", scene_, "--sky"})), Exits(2, "cannot add a sky"));
}

TEST(RealCaptures, SeenFromAboveHaveNoSky) {
  MSP_SKIP_WITHOUT_DATA("brighton");
  const TempFolder folder;
  EXPECT_THAT(run({"train", real_data("brighton"), "-o", folder / "a.mscene", "--sky", "--steps", "1",
                   "--device", "cpu"}),
              Exits(0, "no photo seems to show sky"));
}

using CaptureInfo = WithCapture;

TEST_F(CaptureInfo, ListsLensesMasksAndWhatLooksWrong) {
  EXPECT_EQ(run_json({"info", capture_}).at("warnings"), json::array());
  std::filesystem::create_directory(folder_ / "capture/masks");
  std::filesystem::rename(folder_ / "capture/images/view_00000.png",
                          folder_ / "capture/masks/view_00001.png.png");
  const json info = run_json({"info", capture_});
  EXPECT_EQ(info.at("lenses"), json({{"pinhole", 7}}));
  EXPECT_EQ(info.at("masks"), 1);
  EXPECT_THAT(info.at("warnings").get<std::vector<std::string>>(),
              testing::ElementsAre(testing::HasSubstr("view_00000.png"), testing::HasSubstr("7 photos")));
}

TEST_F(CaptureInfo, OfBarePhotosStartsNoLongJob) {
  std::filesystem::remove_all(folder_ / "capture/sparse");
  const std::vector<std::string> before = files_in(capture_);
  EXPECT_THAT(run({"info", capture_}), Exits(1, "8 photos but no poses"));
  EXPECT_EQ(files_in(capture_), before);
}

TEST(RealCaptures, WithDistortedLensesTrainAsTheyAre) {
  MSP_SKIP_WITHOUT_DATA("brighton");
  MSP_SKIP_WITHOUT_DATA("fox");
  const TempFolder folder;
  for (const auto& [name, least] : {std::pair{"brighton", 19}, {"fox", 27}}) {
    run_json({"train", real_data(name), "-o", folder / "a.mscene", "--holdout", "8", "--downscale", "5",
              "--steps", "500", "--device", "cpu"});
    EXPECT_GT(run_json({"eval", folder / "a.mscene", real_data(name), "--device", "cpu"}).at("psnr"), least)
        << name;
  }
}

}  // namespace
}  // namespace msp::test
