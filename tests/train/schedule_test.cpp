#include "train/schedule.h"

#include <gtest/gtest.h>

namespace msp::test {
namespace {

TrainingRecord run_of(std::size_t views, std::uint64_t steps) {
  return {.steps = steps, .max_splats = 1000, .views = std::vector<TrainedView>(views)};
}

TEST(Schedule, GrowthComesOftenAndReachesTheCapForFewViewsOrMany) {
  for (const std::size_t views : {1, 10, 84, 700, 4000, 50000}) {
    for (const std::uint64_t steps : {1500, 8000, 400000}) {
      const Schedule schedule(run_of(views, steps), 1);
      int growths = 0;
      double room = 1;
      for (std::uint64_t step = 0; step < steps; ++step) {
        if (!schedule.begins_round(step)) continue;
        const MaintenanceGoal goal = schedule.maintenance_goal(step, 0);
        growths += int(goal.share_of_room > 0);
        room *= 1 - goal.share_of_room;
      }
      EXPECT_GE(growths, 10) << views << " views, " << steps << " steps";
      EXPECT_EQ(room, 0) << views << " views, " << steps << " steps";
    }
  }
}

TEST(Schedule, HiddenSplatsArePrunedOnlyAfterAWholeEpoch) {
  const Schedule schedule(run_of(100, 10000), 1);
  EXPECT_TRUE(schedule.maintenance_goal(300, 200).saw_every_view);
  EXPECT_TRUE(schedule.maintenance_goal(310, 190).saw_every_view);
  EXPECT_FALSE(schedule.maintenance_goal(350, 210).saw_every_view);
}

TEST(Schedule, ACityHasTheRatesOfAnObjectWhoseSplatsAreUpdatedAsOften) {
  const Schedule city(run_of(2000, 100'000), 0.01), object(run_of(20, 1000), 1);
  EXPECT_FLOAT_EQ(city.rates(80'000).opacity, object.rates(800).opacity);
  EXPECT_FLOAT_EQ(city.rates(80'000).position, object.rates(800).position);
  EXPECT_GT(city.rates(0).opacity, Schedule(run_of(20, 100'000), 1).rates(0).opacity);
}

TEST(Schedule, SplatsStaySmallerOnlyWhereAViewHoldsLittleOfTheScene) {
  const auto max_size = [](double share) { return Schedule(run_of(10, 1000), share).rates(0).max_size; };
  EXPECT_EQ(max_size(0.2), max_size(1));
  EXPECT_LT(max_size(0.01), max_size(1) / 10);
  EXPECT_EQ(max_size(1e-6), max_size(0.001));
}

TEST(Schedule, ARunEndsAtFullSizeWithEveryBand) {
  const Schedule schedule(run_of(10, 1000), 1);
  EXPECT_GT(schedule.pyramid_level(0), 0);
  EXPECT_EQ(schedule.sh_degree(0, 3), 0);
  EXPECT_EQ(schedule.pyramid_level(700), 0);
  EXPECT_EQ(schedule.sh_degree(700, 3), 3);
  EXPECT_EQ(schedule.sh_degree(700, 1), 1);
}

}  // namespace
}  // namespace msp::test
