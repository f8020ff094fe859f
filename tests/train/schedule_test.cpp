#include "train/schedule.h"

#include <gtest/gtest.h>

#include <set>

namespace msp::test {
namespace {

TrainingRecord run_of(std::size_t views, std::uint64_t steps) {
  return {.steps = steps, .max_splats = 1000, .views = std::vector<TrainedView>(views)};
}

TEST(Schedule, EachEpochTakesEveryViewOnceInANewOrder) {
  Schedule schedule(run_of(20, 100));
  std::set<std::vector<std::uint32_t>> orders;
  for (std::uint64_t epoch = 0; epoch < 5; ++epoch) {
    std::vector<std::uint32_t> order(20);
    for (std::uint64_t i = 0; i < 20; ++i) order[i] = schedule.view(20 * epoch + i);
    EXPECT_EQ(std::set(order.begin(), order.end()).size(), 20U);
    orders.insert(order);
  }
  EXPECT_EQ(orders.size(), 5U);
}

TEST(Schedule, GrowthComesOftenAndReachesTheCapForFewViewsOrMany) {
  for (const std::size_t views : {1, 10, 84, 700, 4000, 50000}) {
    for (const std::uint64_t steps : {1500, 8000, 400000}) {
      const Schedule schedule(run_of(views, steps));
      int growths = 0;
      double room = 1;
      for (std::uint64_t step = 0; step < steps; ++step) {
        if (!schedule.is_maintenance_point(step)) continue;
        const MaintenanceGoal goal = schedule.maintenance_goal(step);
        growths += int(goal.share_of_room > 0);
        room *= 1 - goal.share_of_room;
      }
      EXPECT_GE(growths, 10) << views << " views, " << steps << " steps";
      EXPECT_EQ(room, 0) << views << " views, " << steps << " steps";
    }
  }
}

TEST(Schedule, ARunEndsAtFullSizeWithEveryBand) {
  const Schedule schedule(run_of(10, 1000));
  EXPECT_GT(schedule.pyramid_level(0), 0);
  EXPECT_EQ(schedule.sh_degree(0, 3), 0);
  EXPECT_EQ(schedule.pyramid_level(700), 0);
  EXPECT_EQ(schedule.sh_degree(700, 3), 3);
  EXPECT_EQ(schedule.sh_degree(700, 1), 1);
}

}  // namespace
}  // namespace msp::test
