// A view that is past the capacity is taken in windows.
#include <algorithm>
#include <cmath>

#include "backend/on_device.h"
#include "backend/rig.h"
#include "support/errors.h"

namespace msp::test {
namespace {

class Windows : public OnDevice {
 protected:
  // 7 by 5 tiles, the last of them partial, and small splats from left to right.
  Windows() {
    view_.sh_degree = kMaxShDegree;
    view_.cx += 7;
    for (int strip = 0; strip < 12; ++strip) {
      const Range u{(strip - 1) / 10.0, strip / 10.0}, depth{4 + 0.001 * strip, 4.4 + 0.001 * strip};
      splats_ = splats_ + scatter(view_, {.count = 24, .u = u, .depth = depth, .sigma = {0.5, 2.5}}, strip);
    }
  }

  // Each is short of one thing.
  static std::vector<Capacity> tight_capacities(Purpose purpose) {
    std::vector capacities(5, roomy(purpose));
    capacities[0].pass.tiles = 1;
    capacities[1].pass.tiles = 12;
    capacities[2].pass.pages = 130;
    capacities[3].device_pages = capacities[3].host_pages = 192;
    capacities[4].pass.hits = 100;
    return capacities;
  }

  Rig rig_for(const Capacity& capacity) const {
    return {device(), capacity, pages_of(splats_, paging_), paging_};
  }

  reference::View view_ = oblique_view(107, 70);
  Splats splats_;
  const Paging paging_{.counts = {1}, .slack = 0, .regions = {12}};
};
MSP_ON_EVERY_DEVICE(Windows);

double largest_difference(const std::vector<float>& a, const std::vector<float>& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max<double>(largest, std::abs(a[i] - b[i]));
  return largest;
}

TEST_P(Windows, JoinIntoTheWholeFrameWhateverForcesThem) {
  const reference::Picture picture = reference::render(splats_, view_);
  const Rendering whole = rig_for(roomy(Purpose::rendering)).render(view_);
  int shortage = 0;
  for (const Capacity& capacity : tight_capacities(Purpose::rendering)) {
    SCOPED_TRACE(shortage++);
    Rig rig = rig_for(capacity);
    const Rendering joined = rig.render(view_);
    EXPECT_GT(rig.pipeline.traffic().split_views, 0);
    EXPECT_TRUE(matches(joined, picture, view_.width));
    EXPECT_LT(largest_difference(joined.colour, whole.colour), 1e-4);
    EXPECT_LT(largest_difference(joined.alpha, whole.alpha), 1e-4);
  }
}

// L1 looks at no neighbours, so the windows' gradients add up to the view's. A first moment that all but
// never decays holds their sum.
TEST_P(Windows, EachCompareTheirOwnPartOfThePhoto) {
  constexpr float kShare = 0x1p-16F;
  splats_ = without_close_calls(splats_, view_);
  const TrainingStep step =
      step_for(view_, photo_near(reference::render(splats_, view_), view_), {.beta1 = 1 - kShare}, 0);
  Rig whole = rig_for(roomy(Purpose::training));
  whole.pipeline.train(step);
  int shortage = 0;
  for (const Capacity& capacity : tight_capacities(Purpose::training)) {
    SCOPED_TRACE(shortage++);
    Rig rig = rig_for(capacity);
    rig.pipeline.train(step);
    EXPECT_TRUE(matches(rig.first_moments(), whole.first_moments(), 2e-3));
    EXPECT_GT(rig.pipeline.traffic().split_views, 0);
  }
}

TEST_P(Windows, TrainingInThemLowersTheLoss) {
  const Image photo = photo_near(reference::render(splats_, view_), view_);
  Random random(3);
  for (reference::Splat& splat : splats_) {
    for (int channel = 0; channel < 3; ++channel) splat[row::sh + channel] = random.in({-2, 2});
  }
  const TrainingStep step = step_for(view_, photo, {.opacity = 0.05F, .base_colour = 0.1F});
  const auto loss_of = [&](const Splats& splats) {
    return reference::loss(splats, photo_of(photo), view_, 0.2);
  };
  const auto gain_with = [&](const Capacity& capacity) {
    Rig rig = rig_for(capacity);
    for (int turn = 0; turn < 25; ++turn) rig.pipeline.train(step);
    return 1 - loss_of(rig.splats()) / loss_of(splats_);
  };
  const double whole_gain = gain_with(roomy(Purpose::training));
  EXPECT_GT(whole_gain, 0.1);
  for (const Capacity& capacity : tight_capacities(Purpose::training))
    EXPECT_GT(gain_with(capacity), 0.9 * whole_gain);
}

TEST_P(Windows, APixelThatDoesNotFitIsRefusedAndTheNextViewIsDrawn) {
  const reference::View away = turned_to(view_, {0, 0, -20}, {0, 0, -30});
  std::vector capacities(2, roomy(Purpose::rendering));
  capacities[0].pass.pages = 2;
  capacities[1].pass.hits = 2;
  for (const Capacity& capacity : capacities) {
    Rig rig = rig_for(capacity);
    EXPECT_TRUE(fails_with(Status::memory, "device memory budget", [&] { rig.render(view_); }));
    EXPECT_TRUE(matches(rig.render(away), reference::render({}, away), away.width));
  }
}

TEST_P(Windows, ScreenFillingSplatsAreSplitAndNotRefused) {
  const Splats splats = scatter(view_, {.count = 700, .sigma = {2000, 4000}, .opacity = {0.0043, 0.0048}});
  Capacity capacity = roomy(Purpose::rendering);
  capacity.pass.hits = 2 * splats.size();
  Rig rig(device(), capacity, pages_of(splats, {}));
  EXPECT_TRUE(matches(rig.render(view_), reference::render(splats, view_), view_.width));
  EXPECT_GE(rig.pipeline.traffic().split_views, 35 / 2);
}

TEST_P(Windows, SeventyThousandScreenFillingSplatsAt4kAreDrawn) {
  if (device().kind == DeviceKind::cpu) GTEST_SKIP() << "over 2^31 hits take a CPU minutes";
  const reference::View view = oblique_view(3840, 2160);
  const Splats splats = scatter(view, {.count = 70'000, .sigma = {1e5, 2e5}, .opacity = {0.3, 0.6}});
  const Workload work{.splats = splats.size(), .tiles = tile_count(camera_of(view).size)};
  Rig rig(device(), plan_capacity(device(), work), pages_of(splats, {}));
  const Rendering frame = rig.render(view);
  EXPECT_GE(rig.pipeline.traffic().split_views, 8);
  EXPECT_TRUE(std::ranges::all_of(frame.alpha, [](float alpha) { return alpha > 0.999F; }));
  // The reference draws single pixels, as images of their own. The splats are too wide for their guard band
  // to show.
  for (const auto& [x, y] : {std::pair{0, 0}, {1919, 1071}, {1920, 1072}, {700, 2000}, {3839, 2159}}) {
    reference::View pixel = view;
    pixel.width = pixel.height = 1;
    pixel.cx -= x;
    pixel.cy -= y;
    const reference::Triple expected = reference::render(splats, pixel).pixels[0].colour;
    for (std::size_t channel = 0; channel < 3; ++channel) {
      EXPECT_NEAR(frame.colour[3 * (std::size_t(y) * view.width + x) + channel], expected[channel], 2e-3)
          << x << ", " << y;
    }
  }
}

}  // namespace
}  // namespace msp::test
