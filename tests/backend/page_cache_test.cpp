#include <algorithm>
#include <cmath>

#include "backend/on_device.h"
#include "backend/rig.h"

namespace msp::test {
namespace {

// A scene after one step that saw about half of it, so that splats differ in their optimiser state.
class Pages : public OnDevice {
 protected:
  Rig& trained() {
    view_.sh_degree = kMaxShDegree;
    const Splats splats =
        scatter(view_, {.count = 600, .u = {-1, 1}, .sigma = {0.3, 2}, .opacity = {0.05, 0.5}});
    rig_.emplace(device(), Purpose::training, splats, Paging{.counts = {256, 40, 131}});
    rig_->pipeline.train(
        rig_->step_for(view_, photo_near(reference::render(splats, view_), view_), {.base_colour = 0.01F}));
    rig_->pipeline.drain();
    return *rig_;
  }

  // A page with a new origin and a loose bound, for the splats that the caller adds.
  static NewPage empty_page(std::uint64_t id) {
    return {.record = {.id = id, .origin = {double(id), 1, -2}, .bound = {{-50, -50, -50}, {50, 50, 50}, 3}}};
  }

  static void add(NewPage& to, const std::vector<Page>& from, std::uint32_t page, std::uint32_t lane,
                  int side = 0) {
    to.origins[to.record.count++] = {page, std::uint16_t(lane), std::int16_t(side),
                                     cast<float>(from[page].record.origin - to.record.origin)};
  }

  reference::View view_ = oblique_view(40, 30);

 private:
  std::optional<Rig> rig_;
};
MSP_ON_EVERY_DEVICE(Pages);

TEST_P(Pages, ComeBackAsTheyWentIn) {
  Random random(1);
  // Several tiles, so that the back end's memory grows while it holds some.
  std::vector<Page> pages = pages_of(scatter(view_, {.count = 400}), {.counts = {1, 7}}), copies;
  for (Page& page : pages) {
    page.optimiser = std::make_unique<OptimiserRows>();
    for (Row& lanes : *page.optimiser)
      std::generate_n(lanes.begin(), page.record.count, [&] { return random.in({0, 1}); });
    copies.push_back(page.clone(WithOptimiser::yes));
  }
  Rig rig(device(), Purpose::training, std::move(copies));
  EXPECT_EQ(rig.cache.splat_count(), 400U);
  const std::vector<Page> read = rig.pages();
  ASSERT_EQ(read.size(), pages.size());
  for (std::size_t index = 0; index < pages.size(); ++index) {
    EXPECT_EQ(read[index].record.id, pages[index].record.id);
    EXPECT_TRUE(*read[index].splats == *pages[index].splats) << "page " << index;
    EXPECT_TRUE(*read[index].optimiser == *pages[index].optimiser) << "page " << index;
  }
}

TEST_P(Pages, TheSurveyDescribesEverySplat) {
  Rig& rig = trained();
  const std::vector<Page> pages = rig.pages();
  const std::span<const SurveyRows> survey = rig.cache.survey();
  ASSERT_EQ(survey.size(), pages.size());
  for (std::size_t page = 0; page < pages.size(); ++page) {
    for (std::uint32_t lane = 0; lane < pages[page].record.count; ++lane) {
      SCOPED_TRACE(testing::Message() << "page " << page << ", lane " << lane);
      const auto seen = lane_of(survey[page], lane), splat = lane_of(*pages[page].splats, lane);
      const auto state = lane_of(*pages[page].optimiser, lane);
      for (int axis = 0; axis < 3; ++axis)
        ASSERT_EQ(seen[survey_row::position + axis], splat[row::position + axis]);
      ASSERT_EQ(seen[survey_row::max_log_scale],
                *std::max_element(&splat[row::log_scale], &splat[row::opacity]));
      ASSERT_NEAR(seen[survey_row::opacity], 1 / (1 + std::exp(-splat[row::opacity])), 1e-5);
      ASSERT_EQ(seen[survey_row::views], state[optimiser_row::views]);
      ASSERT_EQ(seen[survey_row::weight], state[optimiser_row::weight]);
    }
  }
}

TEST_P(Pages, OptimiserStateFollowsItsSplatThroughPruningAndShuffling) {
  Rig& rig = trained();
  // Later rounds reuse the slots that earlier ones freed.
  for (const std::uint32_t page_count : {7U, 3U, 12U}) {
    const std::vector<Page> before = rig.pages();
    std::vector<NewPage> plan(page_count);
    for (std::uint32_t id = 0; id < page_count; ++id) plan[id] = empty_page(id);
    std::uint64_t kept = 0;
    for (auto page = std::uint32_t(before.size()); page-- > 0;) {
      for (std::uint32_t lane = 0; lane < before[page].record.count; ++lane) {
        if (lane % 4 != 1) add(plan[kept++ % page_count], before, page, lane);
      }
    }
    rig.cache.replace(plan, {});
    EXPECT_EQ(rig.cache.splat_count(), kept);

    const std::vector<Page> after = rig.pages();
    ASSERT_EQ(after.size(), page_count);
    for (std::uint32_t page = 0; page < page_count; ++page) {
      for (std::uint32_t lane = 0; lane < kPageSize; ++lane) {
        std::vector<float> splat(row::count(kMaxShDegree)), state(optimiser_row::count);
        if (lane < plan[page].record.count) {
          const SplatOrigin& origin = plan[page].origins[lane];
          splat = lane_of(*before[origin.page].splats, origin.lane);
          for (int axis = 0; axis < 3; ++axis) splat[row::position + axis] += origin.shift[axis];
          // The statistics start again.
          std::copy_n(lane_of(*before[origin.page].optimiser, origin.lane).begin(), optimiser_row::views,
                      state.begin());
        }
        ASSERT_EQ(lane_of(*after[page].splats, lane), splat) << "page " << page << ", lane " << lane;
        ASSERT_EQ(lane_of(*after[page].optimiser, lane), state) << "page " << page << ", lane " << lane;
      }
    }
    EXPECT_TRUE(matches(rig.render(view_), reference::render(splats_of(after), view_), view_.width));
  }
}

TEST_P(Pages, ASplitPutsTwoHalvesAlongTheLongestAxis) {
  reference::Splat parent = scatter(view_, {})[0];
  // A third of a turn about (1, 1, 1), which takes the long axis, y, to z.
  std::fill_n(&parent[row::rotation], 4, 2.0);
  std::ranges::copy(std::array{std::log(0.1), std::log(0.4), std::log(0.2)}, &parent[row::log_scale]);
  parent[row::opacity] = 0;
  Rig rig(device(), Purpose::training, Splats{parent});
  NewPage page = empty_page(1);
  Splats expected;
  for (const int side : {-1, 1}) {
    add(page, rig.pages(), 0, 0, side);
    reference::Splat& half = expected.emplace_back(parent);
    half[row::position + 2] += side * 0.75 * 0.4;
    std::ranges::copy(std::array{std::log(0.09), std::log(0.2), std::log(0.18)}, &half[row::log_scale]);
    half[row::opacity] = std::log(0.3 / 0.7);
  }
  rig.cache.replace(
      {&page, 1},
      {.offset = 0.75F, .long_axis_scale = 0.5F, .short_axis_scale = 0.9F, .opacity_scale = 0.6F});
  EXPECT_TRUE(matches(rig.splats(), expected, 1e-4));
}

TEST_P(Pages, PruningEverythingLeavesTheBackground) {
  Rig& rig = trained();
  rig.cache.replace({}, {});
  EXPECT_EQ(rig.cache.splat_count(), 0U);
  EXPECT_TRUE(rig.cache.survey().empty());
  EXPECT_TRUE(matches(rig.render(view_), reference::render({}, view_), view_.width));
}

}  // namespace
}  // namespace msp::test
