// A scene that gsplat trained, against gsplat's own renders and scores of it.
#include "tool.h"

namespace msp::test {
namespace {

class Golden : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    MSP_SKIP_WITHOUT_DATA("golden");
    MSP_SKIP_WITHOUT_DATA("plush");
    if (GetParam() == "cuda" && run_json({"devices"}).at("devices").size() == 1)
      GTEST_SKIP() << "needs a GPU";
  }

  const std::string scene_ = real_data("golden/plush.ply"), capture_ = real_data("plush");
};

TEST_P(Golden, RendersMatchTo45Decibels) {
  const TempFolder folder;
  for (const std::string name : {"20240212_003919", "20240212_003927"}) {
    run_json({"render", scene_, "-o", folder.path(), "--cameras", capture_, "--only", name + ".jpg",
              "--device", GetParam()});
    const double match =
        psnr(read_png(folder / (name + ".png")), read_png(real_data("golden/plush-" + name + ".png")));
    RecordProperty(name, std::to_string(match));
    EXPECT_GE(match, 45) << name;
  }
}

TEST_P(Golden, EvalGivesTheSameScores) {
  const nlohmann::json scores = run_json({"eval", scene_, capture_, "--device", GetParam()});
  EXPECT_EQ(scores.at("views"), 13);
  EXPECT_NEAR(scores.at("psnr").get<double>(), 26.13, 0.05);
  EXPECT_NEAR(scores.at("ssim").get<double>(), 0.871, 0.001);
}

INSTANTIATE_TEST_SUITE_P(OnDevice, Golden, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace msp::test
