#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "backend/on_device.h"
#include "backend/rig.h"

namespace msp::test {
namespace {

constexpr UpdateRates kRates{.position = 0.002F,
                             .log_scale = 0.02F,
                             .opacity = 0.05F,
                             .rotation = 0.01F,
                             .base_colour = 0.03F,
                             .higher_sh = 0.004F,
                             .beta1 = 0.8F,
                             .beta2 = 0.95F};

Splats operator-(Splats a, const Splats& b) {
  for (std::size_t index = 0; index < a.size(); ++index) {
    for (std::size_t r = 0; r < a[index].size(); ++r) a[index][r] -= b[index][r];
  }
  return a;
}

double distance(const reference::Splat& splat, const reference::View& view) {
  return std::hypot(splat[0] - view.position[0], splat[1] - view.position[1], splat[2] - view.position[2]);
}

// The optimiser of one splat.
class PlainAdam {
 public:
  // Returns the change in each parameter.
  reference::Splat step(const reference::Splat& gradient, double distance, int sh_degree) {
    ++count_;
    reference::Splat change{};
    for (int r = 0; r < row::count(sh_degree); ++r) {
      first_[r] = std::lerp(gradient[r], first_[r], double{kRates.beta1});
      second_[r] = std::lerp(gradient[r] * gradient[r], second_[r], double{kRates.beta2});
      // Higher bands have no momentum, and share the second moment of their channel's base colour.
      const double second = second_[r < row::sh ? r : row::sh + (r - row::sh) % 3];
      const double mean =
          r >= row::higher_sh ? gradient[r] : first_[r] / (1 - std::pow(kRates.beta1, count_));
      const double spread = std::sqrt(second / (1 - std::pow(kRates.beta2, count_)));
      change[r] = -rate(r, distance) * mean / (spread + 1e-9);
    }
    return change;
  }

 private:
  static double rate(int r, double distance) {
    if (r < row::log_scale) return kRates.position * distance;
    if (r < row::opacity) return kRates.log_scale;
    if (r < row::rotation) return kRates.opacity;
    if (r < row::sh) return kRates.rotation;
    return r < row::count(0) ? kRates.base_colour : kRates.higher_sh;
  }

  reference::Splat first_{}, second_{};
  int count_ = 0;
};

// Two cameras back to back, and splats that take turns between them, so that every page is half in view.
class Update : public OnDevice {
 protected:
  Update() {
    views_[1] = turned_to(views_[1], {2, -1.5, -3}, {4, -3, -6});
    const Scatter shape{
        .count = 21, .u = {0.1, 0.9}, .v = {0.1, 0.9}, .sigma = {1, 4}, .opacity = {0.2, 0.6}};
    const std::array groups{without_close_calls(scatter(views_[0], shape, 1), views_[0]),
                            without_close_calls(scatter(views_[1], shape, 2), views_[1])};
    for (int index = 0; index < 2 * shape.count; ++index) splats_.push_back(groups[index % 2][index / 2]);
  }

  TrainingStep step_at(const reference::View& view, const UpdateRates& rates) const {
    return step_for(view, photo_near(reference::render(splats_, view), view), rates);
  }

  Splats gradients(std::vector<Page> pages, const reference::View& view, const UpdateRates& rates) const {
    for (Page& page : pages) page.optimiser.reset();
    return Rig(device(), roomy(Purpose::training), pages).gradients(step_at(view, rates));
  }

  std::array<reference::View, 2> views_{oblique_view(36, 24), oblique_view(20, 34)};
  Splats splats_;
  const Paging paging_{.counts = {19, 4}};
};
MSP_ON_EVERY_DEVICE(Update);

TEST_P(Update, FollowsPlainAdamWithEachSplatsOwnStepCount) {
  Rig rig(device(), Purpose::training, splats_, paging_);
  std::vector<PlainAdam> optimisers(splats_.size());
  for (const auto& [camera, sh_degree] : {std::pair{0U, 0}, {0U, 1}, {1U, 3}, {0U, 3}, {0U, 2}, {1U, 3}}) {
    reference::View view = views_[camera];
    view.sh_degree = sh_degree;
    const Splats before = rig.splats(), gradient = gradients(rig.pages(), view, kGradientsOnly);
    Splats expected(before.size());
    for (std::size_t index = camera; index < before.size(); index += 2) {
      expected[index] = optimisers[index].step(gradient[index], distance(before[index], view), sh_degree);
    }
    rig.pipeline.train(step_at(view, kRates));
    const Splats after = rig.splats();
    Splats change = after - before;
    // Undo what rounding to the nearest half can explain.
    for (std::size_t index = 0; index < change.size(); ++index) {
      for (int r = row::higher_sh; r < row::count(kMaxShDegree); ++r) {
        const double rounding = half_spacing(after[index][r]) / 2;
        change[index][r] -= std::clamp(change[index][r] - expected[index][r], -rounding, rounding);
      }
    }
    ASSERT_TRUE(matches(change, expected, 3e-3)) << "camera " << camera << ", degree " << sh_degree;
  }
}

TEST_P(Update, LeavesSplatsOutOfViewAndUnusedLanesAsTheyWere) {
  views_[0].sh_degree = views_[1].sh_degree = kMaxShDegree;
  UpdateRates rates = kRates;
  rates.opacity_penalty = rates.size_penalty = 1;
  Rig rig(device(), Purpose::training, splats_, {.counts = {10}});
  // The first step gives them momentum, which must not carry them on.
  rig.pipeline.train(step_at(views_[1], rates));
  const std::vector<Page> before = rig.pages();
  rig.pipeline.train(step_at(views_[0], rates));
  const std::vector<Page> after = rig.pages();
  for (std::size_t page = 0; page < before.size(); ++page) {
    for (std::uint32_t lane = 0; lane < kPageSize; ++lane) {
      const bool in_view = lane < before[page].record.count && lane % 2 == 0;
      EXPECT_EQ(lane_of(*after[page].splats, lane) != lane_of(*before[page].splats, lane), in_view)
          << "page " << page << ", lane " << lane;
      EXPECT_EQ(lane_of(*after[page].optimiser, lane) != lane_of(*before[page].optimiser, lane), in_view)
          << "page " << page << ", lane " << lane;
    }
  }
}

TEST_P(Update, KeepsSplatsWithinTheirPagesBound) {
  Rig rig(device(), Purpose::training, splats_, {.counts = {1}, .slack = 0.125F});
  // Adam's first step is as long as the rate, so each splat in view hits a corner.
  rig.pipeline.train(step_at(views_[0], {.position = 1, .log_scale = 5}));
  const std::vector<Page> pages = rig.pages();
  int at_largest_scale = 0;
  for (std::size_t index = 0; index < pages.size(); index += 2) {
    const PageBound tight = pages[index].tight_bound(), bound = pages[index].record.bound;
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_TRUE(tight.min[axis] == bound.min[axis] || tight.min[axis] == bound.max[axis])
          << "splat " << index << ": " << tight.min[axis] << " in " << bound.min[axis] << " to "
          << bound.max[axis];
    }
    EXPECT_LE(tight.max_log_scale, bound.max_log_scale) << "splat " << index;
    at_largest_scale += int(tight.max_log_scale == bound.max_log_scale);
  }
  EXPECT_GT(at_largest_scale, 0);
}

TEST_P(Update, ShrinksSplatsInViewToTheirShareOfTheDistance) {
  const auto relative_size = [&](const reference::Splat& splat, int axis) {
    return std::exp(splat[row::log_scale + axis]) / distance(splat, views_[0]);
  };
  UpdateRates rates = kGradientsOnly;
  rates.max_size = float(relative_size(splats_[0], 0)) / 2;
  Rig rig(device(), Purpose::training, splats_, paging_);
  rig.pipeline.train(step_at(views_[0], rates));
  const Splats after = rig.splats();
  for (std::size_t index = 0; index < splats_.size(); ++index) {
    for (int axis = 0; axis < 3; ++axis) {
      const double before = relative_size(splats_[index], axis);
      const double expected = index % 2 == 0 ? std::min<double>(before, rates.max_size) : before;
      EXPECT_NEAR(relative_size(after[index], axis), expected, 1e-4 * expected) << "splat " << index;
    }
  }
}

TEST_P(Update, PenaltiesPullOnOpacityAndSizeAlone) {
  UpdateRates rates = kGradientsOnly;
  rates.opacity_penalty = 20;
  rates.size_penalty = 100;
  Splats expected = gradients(pages_of(splats_, paging_), views_[0], kGradientsOnly);
  for (std::size_t index = 0; index < splats_.size(); index += 2) {
    const reference::Splat& splat = splats_[index];
    expected[index][row::opacity] += rates.opacity_penalty / (2 + 2 * std::cosh(splat[row::opacity]));
    for (int r = row::log_scale; r < row::log_scale + 3; ++r) {
      expected[index][r] += rates.size_penalty * std::exp(splat[r]) / distance(splat, views_[0]);
    }
  }
  EXPECT_TRUE(matches(gradients(pages_of(splats_, paging_), views_[0], rates), expected, 1e-3));
}

TEST_P(Update, TheNearPenaltyFollowsCoverageAndEndsAtTheClearDepth) {
  const reference::View& view = views_[0];
  const Pose pose = camera_of(view).pose;
  const auto depth_of = [&](std::size_t index) {
    const reference::Splat& splat = splats_[index];
    return dot(pose.rotation.z, Vec3d{splat[0], splat[1], splat[2]} - pose.position);
  };
  std::vector<double> depths;
  for (std::size_t index = 0; index < splats_.size(); index += 2) depths.push_back(depth_of(index));
  UpdateRates rates = kGradientsOnly;
  rates.near_penalty = 5;
  rates.clear_depth = float(std::ranges::min(depths) + std::ranges::max(depths)) / 2;

  const reference::Picture picture = reference::render(splats_, view);
  Splats expected = gradients(pages_of(splats_, paging_), view, kGradientsOnly);
  for (std::size_t index = 0; index < splats_.size(); index += 2) {
    const double nearness = std::max(0.0, 1 - depth_of(index) / rates.clear_depth);
    expected[index][row::opacity] +=
        rates.near_penalty * nearness * picture.weights[index] / (1 + std::exp(splats_[index][row::opacity]));
  }
  EXPECT_TRUE(matches(gradients(pages_of(splats_, paging_), view, rates), expected, 1e-3));
}

TEST_P(Update, StatisticsCountViewsAndSumBlendWeights) {
  Rig rig(device(), Purpose::training, splats_, paging_);
  for (const int camera : {0, 1, 0, 0, 1}) {
    rig.pipeline.train(step_at(views_[camera], kGradientsOnly));
    rig.render(views_[camera]);
  }
  const std::vector views = rig.optimiser(optimiser_row::views),
                    weights = rig.optimiser(optimiser_row::weight);
  const std::array pictures{reference::render(splats_, views_[0]), reference::render(splats_, views_[1])};
  for (std::size_t index = 0; index < splats_.size(); ++index) {
    const double count = index % 2 == 0 ? 3 : 2, weight = count * pictures[index % 2].weights[index];
    EXPECT_EQ(views[index], count) << "splat " << index;
    EXPECT_NEAR(weights[index], weight, 1e-3 * weight) << "splat " << index;
  }
}

TEST_P(Update, AGradientThatIsHugeOrNotANumberMovesNothing) {
  for (const float penalty : {1e30F, HUGE_VALF, NAN}) {
    Rig rig(device(), Purpose::training, splats_, paging_);
    const Splats before = rig.splats();
    rig.pipeline.train(step_at(views_[0], {.opacity = 0.1F, .opacity_penalty = penalty}));
    EXPECT_GT(std::ranges::max(rig.optimiser(optimiser_row::updates)), 0);
    EXPECT_EQ(rig.splats(), before);
    EXPECT_THAT(rig.optimiser(optimiser_row::second_moment + row::opacity), testing::Each(0));
  }
}

TEST_P(Update, DegenerateSplatsStayFiniteAndSpoilNoOthers) {
  for (int i = 0; i < 4; ++i) splats_[0][row::rotation + i] = 0;
  for (int axis = 0; axis < 3; ++axis) {
    splats_[2][row::log_scale + axis] = -100;
    splats_[4][row::log_scale + axis] = 30;
    splats_[6][row::log_scale + axis] = axis == 0 ? 0 : -60;
    splats_[8][row::position + axis] = views_[0].position[axis];
  }
  splats_[10][row::opacity] = 200;
  splats_[12][row::opacity] = -200;
  reference::View view = views_[0];
  view.sh_degree = kMaxShDegree;
  const Image photo = photo_near(reference::render({}, view), view);
  Rig rig(device(), Purpose::training, splats_, paging_);
  for (const bool antialiased : {false, true, false}) {
    view.antialiased = antialiased;
    rig.pipeline.train(step_for(view, photo, kRates));
    const Splats values = rig.splats() + rig.first_moments();
    EXPECT_TRUE(std::isfinite(rig.pipeline.loss()));
    for (std::size_t index = 0; index < values.size(); ++index) {
      ASSERT_TRUE(std::ranges::all_of(values[index], [](double value) { return std::isfinite(value); }))
          << "splat " << index % splats_.size() << ": " << testing::PrintToString(values[index]);
    }
  }
}

}  // namespace
}  // namespace msp::test
