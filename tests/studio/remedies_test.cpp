#include <gmock/gmock.h>

#include "backend/on_device.h"
#include "interchange/formats.h"
#include "studio/studio.h"
#include "support/errors.h"
#include "support/files.h"
#include "train/evaluation.h"

namespace msp::test {
namespace {

// The studio in small.
class Studio : public OnDevice {
 protected:
  static Capture capture_with(Flaw flaw, std::uint32_t views = 48, LensModel lens = LensModel::pinhole) {
    return photograph({flaw, lens, views, {96, 72}});
  }
  static TrainOptions sized(TrainOptions options) {
    options.steps = options.steps.value_or(1600);
    options.max_splats = 5000;
    options.holdout = kStudioHoldout;
    return options;
  }

  Marks train(const Capture& capture, const TrainOptions& options = {}) const {
    Trainer trainer(device(), capture, sized(options), {}, Monitor());
    trainer.run(UINT64_MAX, Monitor());
    return mark(device(), trainer, capture);
  }

  // Returns the marks with the remedy.
  Marks expect_won_back(Flaw flaw, const TrainOptions& remedy) const {
    const Capture flawed = capture_with(flaw);
    const double clean = train(capture_with(Flaw::none)).psnr, lost = clean - train(flawed).psnr;
    const Marks marks = train(flawed, remedy);
    EXPECT_GT(lost, 1);
    EXPECT_GT(marks.psnr, clean - lost / 4) << "of " << clean << ", with " << lost << " lost";
    return marks;
  }
};
MSP_ON_EVERY_DEVICE(Studio);

TEST_P(Studio, FittedExposureWinsBackItsLossAndLeavesNoTint) {
  const Vec3d tint = expect_won_back(Flaw::exposure, {.exposure = true}).tint;
  EXPECT_THAT((std::array{tint.x, tint.y, tint.z}), testing::Each(testing::DoubleNear(1, 0.025)));
}

TEST_P(Studio, RefinedPosesWinBackTheirLoss) { expect_won_back(Flaw::poses, {.refine_poses = true}); }

TEST_P(Studio, TheRobustLossAndMasksEachWinBackWhatDistractorsCost) {
  // With fewer photos and more steps, the model has the freedom to explain them.
  const TrainOptions plain{.steps = 3000}, robust{.steps = 3000, .robust = true};
  const Capture flawed = capture_with(Flaw::distractors, 32);
  const double clean = train(capture_with(Flaw::none, 32), plain).psnr,
               lost = clean - train(flawed, plain).psnr;
  EXPECT_GT(lost, 1);
  EXPECT_GT(train(flawed, robust).psnr, clean - lost / 4) << "of " << clean;
  EXPECT_GT(train(capture_with(Flaw::masked_distractors, 32), plain).psnr, clean - lost / 4)
      << "of " << clean;
}

TEST_P(Studio, TheSkyGoesFarAwayAndLeavesNoFloaters) {
  const Capture capture = capture_with(Flaw::sky);
  const Marks plain = train(capture), domed = train(capture, {.sky = true});
  EXPECT_GT(plain.floaters, 0.5);
  EXPECT_LT(domed.floaters, 0.05);
  EXPECT_GT(domed.psnr, plain.psnr + 1);
}

TEST_P(Studio, MeasuredDepthsImproveAModelOfFewPhotos) {
  const Marks plain = train(capture_with(Flaw::none, 9));
  for (const Flaw help : {Flaw::depth_maps, Flaw::lidar}) {
    const Marks helped = train(capture_with(help, 9));
    EXPECT_LT(helped.depth_error, plain.depth_error);
    EXPECT_GT(helped.ssim, plain.ssim);
  }
}

TEST_P(Studio, DepthsInAnotherUnitAreRefused) {
  Capture capture = photograph({.flaw = Flaw::depth_maps, .views = 4});
  for (Photo& photo : capture.photos) {
    DepthMap map = load_depths(photo);
    for (float& depth : map.depths) depth *= 10;
    if (!map.depths.empty()) photo.depths = std::make_shared<const DepthMap>(map);
  }
  EXPECT_TRUE(fails_with(Status::corrupt, "unit of the poses", [&] { train(capture); }));
}

TEST_P(Studio, EachFamilyOfLensScoresWithinADecibelOfThePinhole) {
  const TrainOptions brief{.steps = 600};
  for (const LensModel lens :
       {LensModel::opencv, LensModel::fisheye, LensModel::equirectangular, LensModel::orthographic}) {
    const Capture capture = capture_with(Flaw::none, 24, lens);
    // Whether so small a photo is shrunk for the first steps depends on its width, so the twin has the same.
    const std::uint32_t width = capture.photos[1].camera.size.width;
    const Capture twin = photograph({.views = 24, .size = {96, 72}, .padded_side = width != 96 ? width : 0});
    EXPECT_GT(train(capture, brief).psnr, train(twin, brief).psnr - 1) << name_of(lens);
  }
}

TEST_P(Studio, ARunWithEveryRemedyResumesAsIfItHadNotStopped) {
  const Capture capture = capture_with(Flaw::distractors, 16);
  const TrainOptions options =
      sized({.steps = 300, .exposure = true, .refine_poses = true, .robust = true, .sky = true});
  Trainer whole(device(), capture, options, {}, Monitor());
  whole.run(101, Monitor());
  const TempFolder folder;
  save_scene(whole.model(), folder / "a.mscene", {Keeping::checkpoint}, Monitor());
  Trainer resumed(device(), capture, {}, {open_scene(folder / "a.mscene", Monitor()).get()}, Monitor());
  for (Trainer* trainer : {&whole, &resumed}) trainer->run(UINT64_MAX, Monitor());
  EXPECT_NEAR(mark(device(), resumed, capture).psnr, mark(device(), whole, capture).psnr,
              is_repeatable() ? 0 : 1);
}

TEST_P(Studio, RefiningKeepsTheCorrectedPoses) {
  const Capture capture = capture_with(Flaw::poses);
  Trainer first(device(), capture, sized({.steps = 1000, .refine_poses = true}), {}, Monitor());
  first.run(UINT64_MAX, Monitor());
  Trainer again(device(), capture, {.steps = 300}, {first.snapshot(WithOptimiser::no).get(), true},
                Monitor());
  again.run(UINT64_MAX, Monitor());
  EXPECT_GT(mark(device(), again, capture).psnr, mark(device(), first, capture).psnr - 0.3);
}

TEST_P(Studio, ResumingThroughAnotherLensIsRefused) {
  Capture capture = capture_with(Flaw::none, 4);
  const auto checkpoint = Trainer(device(), capture, sized({}), {}, Monitor()).snapshot(WithOptimiser::yes);
  capture.photos[2].camera.lens.fx *= 1.01;
  EXPECT_TRUE(fails_with(Status::argument, "another lens",
                         [&] { Trainer(device(), capture, {}, {checkpoint.get()}, Monitor()); }));
}

TEST_P(Studio, PhotosThatAreAllMaskedAreNeitherScoredNorEnoughToTrain) {
  Capture capture = capture_with(Flaw::none, 9);
  const PageStore nothing(Appearance{}, std::vector<Page>{});
  const double first = evaluate(device(), nothing, capture, {}, Monitor()).views.at(0).score.psnr;
  const auto masked =
      std::make_shared<const Image>(Image{96, 72, std::vector(std::size_t{96} * 72, kIgnoredPixel)});
  for (std::size_t index = 1; index < 9; ++index) capture.photos[index].source = masked;
  EXPECT_EQ(evaluate(device(), nothing, capture, {}, Monitor()).mean.psnr, first);
  EXPECT_TRUE(fails_with(Status::corrupt, "nothing to train on", [&] { train(capture); }));
}

TEST_P(Studio, MaskedPixelsAreLeftOutOfScores) {
  Capture capture = capture_with(Flaw::none, 2);
  Image photo{96, 72, std::vector<Rgba8>(std::size_t{96} * 72, {51, 51, 51})};
  std::fill_n(photo.pixels.begin(), 4000, kIgnoredPixel);
  capture.photos[0].source = std::make_shared<const Image>(photo);
  const PageStore nothing(Appearance{}, std::vector<Page>{});
  EXPECT_NEAR(evaluate(device(), nothing, capture, {}, Monitor()).mean.psnr, -20 * std::log10(0.2), 1e-4);
}

}  // namespace
}  // namespace msp::test
