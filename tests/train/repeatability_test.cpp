// What must not change the result of training.
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "interchange/formats.h"
#include "support/errors.h"
#include "support/files.h"
#include "train/toy.h"

namespace msp::test {
namespace {

using Repeatability = ToyTraining;
MSP_ON_EVERY_DEVICE(Repeatability);

TEST_P(Repeatability, TheSameSeedGivesTheSameResultAndAnotherDoesNot) {
  const auto first = train();
  expect_same_result(*first, *train());
  options_.seed = 2;
  EXPECT_FALSE(state_of(*first) == state_of(*train()));
}

TEST_P(Repeatability, TheNumberOfThreadsDoesNotMatter) {
  const auto train_with = [&](int threads) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute([&] { return train(); });
  };
  expect_same_result(*train_with(1), *train_with(5));
}

TEST_P(Repeatability, ResumingFromCheckpointFilesMatchesAStraightRun) {
  options_.sh_degree = 2;
  options_.antialiased = true;
  const auto straight = train();
  auto trainer = start();
  // From here on, every setting must come from the checkpoint.
  options_ = {};
  const TempFolder folder;
  std::set<std::uint64_t> counts;
  for (const std::uint64_t stop : {0, 1, 50, 100, 137, 200, 333, 599, 600}) {
    SCOPED_TRACE(stop);
    trainer->run(stop - trainer->status().step, Monitor());
    counts.insert(trainer->status().splats);
    save_scene(*trainer->snapshot(WithOptimiser::yes), folder / "run.mscene", {Keeping::checkpoint},
               Monitor());
    auto resumed = start(open_scene(folder / "run.mscene", Monitor()).get());
    ASSERT_EQ(resumed->status().step, stop);
    ASSERT_TRUE(state_of(*resumed) == state_of(*trainer));
    trainer = std::move(resumed);
  }
  EXPECT_GT(counts.size(), 2U) << "the stops should lie among rounds of maintenance";
  expect_same_result(*straight, *trainer);
}

TEST_P(Repeatability, HeldOutPhotosNeverReachTraining) {
  const auto clean = train();
  for (std::size_t index = 0; index < capture_.photos.size(); index += kToyHoldout) {
    Image garbage = *std::get<std::shared_ptr<const Image>>(capture_.photos[index].source);
    std::ranges::fill(garbage.pixels, Rgba8{255, 0, 255});
    capture_.photos[index].source = std::make_shared<Image>(garbage);
  }
  expect_same_result(*clean, *train());
  EXPECT_EQ(clean->status().views, 21U);
}

TEST_P(Repeatability, PreviewsAndSnapshotsDoNotChangeTheResult) {
  const auto watched = start();
  const Camera camera = capture_.photos[0].camera.resized({101, 77});
  std::vector<float> colour(3 * 101 * 77), depth(101 * 77);
  const auto look = [&] {
    watched->render(camera, {.sh_degree = 1, .antialiased = true},
                    {.colour = colour.data(), .depth = depth.data()});
    watched->snapshot(WithOptimiser::yes);
  };
  // Both between runs and from within the progress callback.
  const Monitor monitor(nullptr, [&](const char*, std::uint64_t done, std::uint64_t) {
    if (done % 25 == 0) look();
    return true;
  });
  for (int round = 0; round < 10; ++round) {
    look();
    watched->run(61, monitor);
  }
  expect_same_result(*train(), *watched);
}

TEST_P(Repeatability, CancellingLeavesATrainerThatCanBeSavedOrRunOn) {
  const auto trainer = start();
  for (const std::uint64_t stop : {3, 100, 211}) {
    const Monitor monitor(nullptr, [&](const char* stage, std::uint64_t done, std::uint64_t total) {
      EXPECT_STREQ(stage, "training");
      EXPECT_EQ(total, options_.steps);
      return done < stop;
    });
    EXPECT_TRUE(fails_with(Status::cancelled, "", [&] { trainer->run(UINT64_MAX, monitor); }));
    EXPECT_EQ(trainer->status().step, stop);
  }
  const auto resumed = train(trainer->snapshot(WithOptimiser::yes).get());
  trainer->run(UINT64_MAX, Monitor());
  const auto straight = train();
  expect_same_result(*straight, *trainer);
  expect_same_result(*straight, *resumed);
}

}  // namespace
}  // namespace msp::test
