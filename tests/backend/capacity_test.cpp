#include "backend/capacity.h"

#include <cmath>

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/on_device.h"
#include "backend/street.h"
#include "support/budgets.h"
#include "support/errors.h"

namespace msp::test {
namespace {

constexpr std::uint64_t kMiB = 1 << 20, kPlenty = std::uint64_t{1} << 42;
using Budget = std::optional<std::uint64_t> Budgets::*;

class Planning : public OnDevice {
 protected:
  Capacity plan(const Budgets& budgets, const Workload& work) const {
    Device limited = device();
    limited.budgets = budgets;
    return plan_capacity(limited, work);
  }

  // As the refusal of a budget of nothing names it.
  std::uint64_t least(Budget budget, const Workload& work) const {
    Budgets budgets{kPlenty, kPlenty};
    budgets.*budget = 0;
    return least_named_by([&] { plan(budgets, work); });
  }

  bool on_cpu() const { return device().kind == DeviceKind::cpu; }

  std::uint64_t device_bytes(const Capacity& capacity) const {
    const PassCosts costs = on_cpu() ? cpu::pass_costs(capacity.purpose)
                                     : cuda::pass_costs(capacity.purpose, capacity.passes_in_flight);
    return costs.of(capacity.pass) + capacity.device_pages * page_bytes(capacity.purpose);
  }
};
MSP_ON_EVERY_DEVICE(Planning);

TEST_P(Planning, NeverExceedsEitherBudget) {
  Random random(1);
  const auto up_to = [&](double bits) { return std::uint64_t(std::exp2(random.in({0, bits}))) - 1; };
  for (int trial = 0; trial < 500; ++trial) {
    SCOPED_TRACE(trial);
    Workload work{.splats = up_to(32), .tiles = up_to(20), .other_host_bytes = up_to(30)};
    if (trial % 4 != 0) {
      work.purpose = Purpose::training;
      work.photo_bytes = up_to(28);
      work.stored_photo_bytes = work.photo_bytes * (1 + up_to(2));
      work.all_photo_bytes = work.photo_bytes * up_to(14);
      work.has_deep_views = trial % 4 == 1;
    }
    const std::uint64_t on_device = least(&Budgets::device_bytes, work) + up_to(38);
    const std::uint64_t on_host = least(&Budgets::host_bytes, work) + up_to(38);
    const bool is_device_set = !on_cpu() || trial % 3 != 0;
    const Capacity capacity = plan({is_device_set ? std::optional(on_device) : std::nullopt, on_host}, work);

    if (is_device_set) {
      ASSERT_LE(device_bytes(capacity), on_device);
    }
    ASSERT_LE((on_cpu() ? device_bytes(capacity) : 0) + capacity.host_pages * page_bytes(work.purpose) +
                  capacity.photo_bytes + capacity.photos_ahead * work.stored_photo_bytes +
                  (capacity.photos_ahead + capacity.passes_in_flight) * work.photo_bytes +
                  work.other_host_bytes,
              on_host);
    // What the cache, the pipeline and the kernels rely on.
    ASSERT_GE(capacity.host_pages, 3 * kPagesPerTile);
    ASSERT_TRUE(capacity.passes_in_flight >= 1 && capacity.passes_in_flight <= kMaxPassesInFlight);
    ASSERT_LT(std::max(capacity.pass.hits, capacity.pass.pages * kPageSize), std::size_t{1} << 31);
  }
}

TEST_P(Planning, AmpleBudgetsHoldTheModelThePhotosAndAWholeView) {
  const Workload work{Purpose::training, 10'000'000, 8160, 8 * kMiB, 8 * kMiB, 2000 * kMiB};
  const Capacity capacity = plan({16'000 * kMiB, 32'000 * kMiB}, work);
  EXPECT_GE(capacity.device_pages * kPageSize, work.splats);
  EXPECT_GE(capacity.pass.tiles, work.tiles);
  EXPECT_EQ(capacity.photo_bytes, work.all_photo_bytes);
}

TEST_P(Planning, AModelThatJustFitsIsNotPagedForTheSakeOfUnusualViews) {
  const Workload work{.purpose = Purpose::training, .splats = 4'000'000, .tiles = 8160, .share_in_view = 0.2};
  Capacity needed = plan({kPlenty, kPlenty}, work);
  // Twice the splats of a mean view, with two hits each.
  needed.pass = {work.tiles, 1'600'000 / kPageSize, 3'200'000};
  needed.device_pages = work.splats * 11 / 10 / kPageSize;
  const Capacity capacity = plan({device_bytes(needed), kPlenty}, work);
  EXPECT_TRUE(capacity.is_resident);
  EXPECT_GE(capacity.pass.tiles, needed.pass.tiles);
  // A third of two splats and of four hits for each pixel.
  EXPECT_GE(3 * capacity.pass.pages * kPageSize, 2 * 1920 * 1080);
  EXPECT_GE(3 * capacity.pass.hits, 4 * 1920 * 1080);
}

TEST_P(Planning, ALongDriveThatIsPagedHasRoomForAllTheStreetInSight) {
  // 5 km, of which a camera that looks ahead sees 250 m, and a lidar as much. Pages on the edge add to that.
  const Workload work{.purpose = Purpose::training,
                      .splats = 30'000'000,
                      .tiles = 912,
                      .share_in_view = 0.0235,
                      .has_deep_views = true};
  const std::uint64_t in_sight = 2 * work.splats * 250 / 5000;
  const Capacity capacity = plan({8192 * kMiB, 49'152 * kMiB}, work);
  EXPECT_FALSE(capacity.is_resident);
  EXPECT_GE(capacity.pass.pages * kPageSize, in_sight);
  EXPECT_GE(capacity.pass.hits, 2 * in_sight);
  EXPECT_GE(capacity.device_pages, 2 * capacity.pass.pages);
}

TEST_P(Planning, TooSmallABudgetIsRefusedAndTheLeastThatItNamesWorks) {
  const Workload work{Purpose::training, street::splats().size(), 6, 6144, 6144};
  const Budgets budgets{least(&Budgets::device_bytes, work), least(&Budgets::host_bytes, work)};
  for (const auto& [budget, name] :
       {std::pair{&Budgets::device_bytes, "the device memory"}, {&Budgets::host_bytes, "the host memory"}}) {
    Budgets less = budgets;
    less.*budget = (budgets.*budget).value_or(0) - kMiB;
    EXPECT_TRUE(fails_with(Status::memory, name, [&] { plan(less, work); }));
  }

  Rig tight(device(), plan(budgets, work), street::pages(), street::paging());
  Rig resident(device(), roomy(Purpose::training), street::pages(), street::paging());
  for (Rig* rig : {&tight, &resident}) street::train(*rig, street::steps(40));
  EXPECT_TRUE(matches(tight.splats(), resident.splats(), is_repeatable() ? 0 : 1e-2));
  EXPECT_GT(tight.pipeline.traffic().paged_out_bytes, 0);
  EXPECT_LE(tight.pipeline.traffic().peak_device_bytes, budgets.device_bytes);
}

}  // namespace
}  // namespace msp::test
