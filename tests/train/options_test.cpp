// What the trainer makes of its options and of a checkpoint.
#include <cmath>

#include "support/errors.h"
#include "train/toy.h"

namespace msp::test {
namespace {

class Options : public ToyTraining {
 protected:
  testing::AssertionResult refuses(const TrainOptions& options, std::string_view text,
                                   const SceneSource* checkpoint = nullptr,
                                   Status status = Status::argument) {
    options_ = options;
    return fails_with(status, text, [&] { start(checkpoint); });
  }

  std::shared_ptr<PageStore> snapshot_at_step_20(WithOptimiser with_optimiser) const {
    const auto trainer = start();
    trainer->run(20, Monitor());
    return trainer->snapshot(with_optimiser);
  }
};
MSP_ON_EVERY_DEVICE(Options);

TEST_P(Options, BadOnesAreRefusedByName) {
  EXPECT_TRUE(refuses({.steps = 0}, "steps"));
  EXPECT_TRUE(refuses({.max_splats = 0}, "cap"));
  EXPECT_TRUE(refuses({.max_splats = UINT64_MAX}, "cap", nullptr, Status::unsupported));
  EXPECT_TRUE(refuses({.downscale = 0}, "downscale"));
  EXPECT_TRUE(refuses({.holdout = 1}, "holdout"));
  EXPECT_TRUE(refuses({.view_window = 0}, "window"));
  for (const float share : {-0.1F, 1.1F, NAN}) EXPECT_TRUE(refuses({.ssim_share = share}, "ssim_share"));
  for (const int degree : {-1, 4}) EXPECT_TRUE(refuses({.sh_degree = degree}, "degree"));
  for (const float blue : {-0.1F, 255.0F, NAN})
    EXPECT_TRUE(refuses({.background = Vec3f{0, 0, blue}}, "background"));
}

TEST_P(Options, ACaptureWithNoPhotosIsRefusedByName) {
  capture_.photos.clear();
  EXPECT_TRUE(refuses({}, capture_.origin));
}

TEST_P(Options, NoneAreNeeded) {
  options_ = {};
  const auto trainer = start();
  const TrainStatus status = trainer->status();
  EXPECT_EQ(status.views, capture_.photos.size());
  EXPECT_LT(status.splats, status.max_splats);
  trainer->run(5, Monitor());
  EXPECT_EQ(trainer->status().step, 5U);
  EXPECT_GT(trainer->status().loss, 0);
}

TEST_P(Options, TheSnapshotRecordsThemAndTheCamerasBeforeDownscaling) {
  options_.downscale = 2;
  options_.seed = 7;
  const TrainingRecord run = snapshot_at_step_20(WithOptimiser::no)->training().value();
  EXPECT_EQ(std::tuple(run.step, run.steps, run.max_splats, run.seed, run.holdout, run.downscale),
            std::tuple(20U, options_.steps, options_.max_splats, 7U, kToyHoldout, 2U));
  ASSERT_EQ(run.views.size(), 21U);
  EXPECT_EQ(run.views[0].name, capture_.photos[1].name);
  EXPECT_EQ(run.views[0].camera.size, capture_.photos[1].camera.size);
}

TEST_P(Options, AFinishedRunCanBeExtended) {
  options_.steps = 100;
  const auto brief = train();
  options_ = {.steps = 500, .max_splats = 900};
  const auto extended = train(brief->snapshot(WithOptimiser::yes).get());
  EXPECT_EQ(extended->status().step, 500U);
  EXPECT_GT(extended->status().splats, brief->status().splats);
  EXPECT_GT(held_out_psnr(*extended, capture_), held_out_psnr(*brief, capture_) + 1);
}

TEST_P(Options, ASceneWithoutOptimiserStateCannotBeResumed) {
  const auto scene = snapshot_at_step_20(WithOptimiser::no);
  EXPECT_TRUE(refuses({}, "checkpoint", scene.get()));
  const PageStore foreign({}, scene->read_tile(0, WithOptimiser::no));
  EXPECT_TRUE(refuses({}, "checkpoint", &foreign));
}

TEST_P(Options, ThoseThatContradictTheCheckpointAreRefused) {
  const auto checkpoint = snapshot_at_step_20(WithOptimiser::yes);
  EXPECT_TRUE(refuses({.steps = 19}, "steps", checkpoint.get()));
  EXPECT_TRUE(refuses({.max_splats = checkpoint->summary().splats - 1}, "cap", checkpoint.get()));
  EXPECT_TRUE(refuses({.holdout = 0}, "holdout", checkpoint.get()));
  EXPECT_TRUE(refuses({.sh_degree = 1}, "degree", checkpoint.get()));
}

TEST_P(Options, RefiningKeepsTheScenesHoldoutAndRefusesToHoldOutWhatItHasSeen) {
  const auto scene = snapshot_at_step_20(WithOptimiser::no);
  const auto refine = [&](const TrainOptions& options) {
    return Trainer(device(), capture_, options, {scene.get(), true}, Monitor()).status();
  };
  EXPECT_EQ(refine({}).views, 21U);
  EXPECT_EQ(refine({}).step, 0U);
  EXPECT_EQ(refine({.holdout = 0}).views, 24U);
  EXPECT_TRUE(fails_with(Status::argument, "05.png", [&] { refine({.holdout = 5}); }));
}

TEST_P(Options, ACheckpointFromAnotherFrameIsRefused) {
  const auto checkpoint = snapshot_at_step_20(WithOptimiser::yes);
  capture_ = transformed(capture_, 2, {});
  EXPECT_TRUE(refuses({}, "another pose", checkpoint.get()));
}

TEST_P(Options, ACheckpointOfOtherPhotosIsRefusedNamingOne) {
  const auto checkpoint = snapshot_at_step_20(WithOptimiser::yes);
  capture_.photos.pop_back();
  EXPECT_TRUE(refuses({}, "23.png", checkpoint.get()));
  capture_.photos[5].name = "05b.png";
  EXPECT_TRUE(refuses({}, "05.png", checkpoint.get()));
}

}  // namespace
}  // namespace msp::test
