// The plan of a maintenance point, against a plain sort of the survey.
#include "train/maintenance.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "train/toy.h"

namespace msp::test {
namespace {

constexpr std::uint32_t kPages = 6, kPerPage = 200, kSplats = kPages * kPerPage;

// Splat i is lane i % kPerPage of page i / kPerPage. Every tenth is too faint, and every seventh is hidden.
class Maintenance : public testing::Test {
 protected:
  Maintenance() {
    Random random(3);
    for (std::uint32_t page = 0; page < kPages; ++page) {
      pages_.push_back({.id = 100 + page, .count = kPerPage, .origin = {5e5 + page, 5e6, 0}});
    }
    for (std::uint32_t i = 0; i < kSplats; ++i) {
      for (int axis = 0; axis < 3; ++axis) at(i, survey_row::position + axis) = float(random.in({0, 1}));
      at(i, survey_row::max_log_scale) = -4;
      at(i, survey_row::opacity) = is_faint(i) ? 1e-4F : 0.5F;
      at(i, survey_row::views) = 10;
      at(i, survey_row::weight) = is_hidden(i) ? 0 : 50;
      at(i, survey_row::tension) = is_hidden(i) ? 0 : float(std::exp(random.in({-1, 1})));
    }
  }

  static bool is_faint(std::uint32_t i) { return i % 10 == 0; }
  static bool is_hidden(std::uint32_t i) { return i % 7 == 0; }
  float& at(std::uint32_t i, int row) { return survey_[i / kPerPage][row][i % kPerPage]; }

  // How many splats of the new pages come from each old one.
  std::vector<int> copies(const MaintenanceGoal& goal) {
    std::vector<int> counts(kSplats);
    for (const NewPage& page : planner_.plan(pages_, survey_, goal)) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
        ++counts.at(page.origins[lane].page * kPerPage + page.origins[lane].lane);
      }
    }
    return counts;
  }

  std::vector<PageRecord> pages_;
  std::vector<SurveyRows> survey_{kPages};
  MaintenancePlanner planner_;
};

TEST_F(Maintenance, HiddenSplatsArePrunedOnlyOnceEveryViewHasHadItsSay) {
  for (const bool saw_every_view : {true, false}) {
    const std::vector<int> counts = copies({.saw_every_view = saw_every_view});
    for (std::uint32_t i = 0; i < kSplats; ++i) {
      ASSERT_EQ(counts[i], is_faint(i) || (saw_every_view && is_hidden(i)) ? 0 : 1) << i;
    }
  }
}

TEST_F(Maintenance, TheTensestSplatsSplitUntilTheGoalIsMetExactly) {
  const std::vector<int> counts = copies({.max_splats = kSplats + 200, .share_of_room = 0.5});
  std::multimap<float, int, std::greater<>> by_tension;
  for (std::uint32_t i = 0; i < kSplats; ++i) {
    if (!is_faint(i)) by_tension.emplace(at(i, survey_row::tension), counts[i]);
  }
  std::size_t rank = 0;
  for (const auto& [tension, count] : by_tension)
    ASSERT_EQ(count, rank++ < kSplats / 10 + 100 ? 2 : 1) << tension;
}

TEST_F(Maintenance, TiesNeverCarryTheCountPastTheCap) {
  for (std::uint32_t i = 0; i < kSplats; ++i) at(i, survey_row::tension) = 1;
  const std::vector<int> counts = copies({.max_splats = kSplats + 10, .share_of_room = 1});
  EXPECT_LE(std::accumulate(counts.begin(), counts.end(), 0), int(kSplats) + 10);
}

TEST_F(Maintenance, NewPagesAreFullHaveNewIdsAndBoundTheirSplatsWhereTheyWere) {
  const std::span<const NewPage> plan = planner_.plan(pages_, survey_, {});
  for (const auto& [record, origins] : plan) {
    EXPECT_GE(record.id, 100 + kPages);
    EXPECT_TRUE(record.count == kPageSize || record.id == plan.back().record.id);
    for (const SplatOrigin& from : std::span(origins).first(record.count)) {
      for (int axis = 0; axis < 3; ++axis) {
        const float before = survey_[from.page][survey_row::position + axis][from.lane],
                    after = before + from.shift[axis];
        ASSERT_NEAR(record.origin[axis] + after, pages_[from.page].origin[axis] + before, 1e-6);
        ASSERT_TRUE(after > record.bound.min[axis] && after < record.bound.max[axis]);
      }
    }
  }
}

}  // namespace
}  // namespace msp::test
