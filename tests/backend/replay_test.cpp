// A pass that outgrows a buffer is dropped and run again.
#include <algorithm>

#include "backend/on_device.h"
#include "backend/rig.h"

namespace msp::test {
namespace {

// 320 tiles. Under haze() they take 320,000 hits, and the first buffer holds 2^18.
reference::View large_view() { return oblique_view(320, 256); }

// Splats that each fill the screen, so faintly that no pixel stops early.
Splats haze() {
  return scatter(large_view(), {.count = 1000, .sigma = {2000, 4000}, .opacity = {0.0043, 0.0048}});
}

using Replay = OnDevice;
MSP_ON_EVERY_DEVICE(Replay);

TEST_P(Replay, AFrameThatOutgrowsTheHitBufferIsStillRight) {
  const Splats splats = haze();
  Rig rig(device(), Purpose::rendering, splats);
  for (const reference::View& view : {large_view(), oblique_view(20, 16)}) {
    EXPECT_TRUE(matches(rig.render(view), reference::render(splats, view), view.width)) << view.width;
  }
}

// Each buffer that follows the number of pages grows at its own rate.
TEST_P(Replay, ViewsOfEverMorePagesAreAllDrawn) {
  constexpr int kPages = 400;
  Splat splat{.log_scale = {-2, -2, -2}, .opacity = 10};
  std::vector<Page> pages(kPages);
  for (int i = 0; i < kPages; ++i) {
    splat.position = {double(i), 0, 1000};
    pages[i].record = {.id = std::uint64_t(i), .count = 1, .origin = splat.position};
    pages[i].set_splat(0, splat);
    pages[i].record.bound = pages[i].tight_bound();
  }
  Rig rig(device(), roomy(Purpose::rendering), pages);
  // Splat i lands on pixel i.
  for (std::uint32_t width = 1; width <= kPages; ++width) {
    std::vector<float> alpha(width);
    rig.pipeline.render({{width, 1}, Lens{1000, 1000, 0.5, 0.5}}, {}, {.alpha = alpha.data()});
    ASSERT_GT(std::ranges::min(alpha), 0.98) << width;
  }
}

TEST_P(Replay, OutgrowingItAmidQueuedStepsGivesWhatSingleStepsGive) {
  constexpr int kSteps = 2 * kMaxPassesInFlight + 1, kLargeStep = 3;
  const auto train = [&](Rig& rig, bool one_at_a_time) {
    std::vector<TrainingStep> steps;
    for (int i = 0; i < kSteps; ++i) {
      const reference::View view = i == kLargeStep ? large_view() : oblique_view(20 + i, 16);
      // Black or white, and far from the picture, so that every step pulls its own way.
      steps.push_back(
          step_for(view, grey_photo(view, i % 3 == 0 ? 0 : 255), {.base_colour = 0.002F * float(i + 1)}));
    }
    for (const TrainingStep& step : steps) {
      rig.pipeline.train(step);
      if (one_at_a_time) rig.pipeline.drain();
    }
  };
  Rig queued(device(), Purpose::training, haze()), single(device(), Purpose::training, haze());
  train(queued, false);
  train(single, true);

  const std::vector<double> once_a_step(haze().size(), kSteps);
  for (Rig* rig : {&queued, &single}) {
    EXPECT_EQ(rig->optimiser(optimiser_row::updates), once_a_step);
    EXPECT_EQ(rig->optimiser(optimiser_row::views), once_a_step);
  }
  EXPECT_TRUE(matches(queued.splats(), single.splats(), is_repeatable() ? 0 : 1e-4));
  EXPECT_TRUE(matches(queued.first_moments(), single.first_moments(), is_repeatable() ? 0 : 1e-2));
  EXPECT_NEAR(queued.pipeline.loss(), single.pipeline.loss(), 1e-5);
}

}  // namespace
}  // namespace msp::test
