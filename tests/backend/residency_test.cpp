// Where a page lies never changes a result, and no failure loses one.
#include "backend/late_backend.h"
#include "backend/on_device.h"
#include "backend/street.h"
#include "scene/fixtures.h"
#include "support/errors.h"
#include "support/full_disk.h"

namespace msp::test {
namespace {

class Residency : public OnDevice {
 protected:
  Rig rig_for(const Capacity& capacity) const { return {device(), capacity, pages_, street::paging()}; }
  Rig late_rig_for(const Capacity& capacity, const Faults& faults) const {
    return {std::make_unique<LateBackend>(device(), capacity, faults), capacity, pages_, street::paging()};
  }

  void expect_same_model(Rig& actual, Rig& expected) const {
    if (is_repeatable()) {
      EXPECT_TRUE(same_pages(actual.pages(), expected.pages()));
    }
    EXPECT_EQ(actual.optimiser(optimiser_row::updates), expected.optimiser(optimiser_row::updates));
    EXPECT_TRUE(matches(actual.splats(), expected.splats(), 1e-2));
  }

  // Takes each step, and once more if it fails, which must leave every page as it was. Counts the failures.
  int train_through_failures(Rig& rig, std::span<const TrainingStep> steps, Rig& unfailing) const {
    int failures = 0;
    for (const TrainingStep& step : steps) {
      try {
        rig.pipeline.train(step);
      } catch (const Error& error) {
        EXPECT_STREQ(error.what(), "injected");
        ++failures;
        expect_same_model(rig, unfailing);
        rig.pipeline.train(step);
      }
      unfailing.pipeline.train(step);
    }
    expect_same_model(rig, unfailing);
    return failures;
  }

  const std::vector<Page> pages_ = street::pages();
};
MSP_ON_EVERY_DEVICE(Residency);

TEST_P(Residency, TrainingGivesTheSameModelResidentPagedOrSpilled) {
  const std::vector<TrainingStep> steps = street::steps(200);
  Rig resident = rig_for(street::capacity(Tier::device));
  street::train(resident, steps);
  const Traffic still = resident.pipeline.traffic();
  const std::uint64_t model_bytes = pages_.size() * 278 * kPageSize;
  EXPECT_GT(std::ranges::min(resident.optimiser(optimiser_row::updates)), 0);
  EXPECT_EQ(still.device_page_bytes, model_bytes);
  EXPECT_EQ(still.page_hits, still.pages_needed);
  EXPECT_EQ(still.paged_out_bytes, 0);

  for (const Tier lowest : {Tier::host, Tier::disk}) {
    SCOPED_TRACE(int(lowest));
    const Capacity capacity = street::capacity(lowest);
    Rig paged = rig_for(capacity);
    street::train(paged, steps);
    expect_same_model(paged, resident);

    const Traffic moved = paged.pipeline.traffic();
    EXPECT_EQ(moved.split_views, 0);
    EXPECT_EQ(moved.pages_needed, still.pages_needed);
    EXPECT_LT(moved.page_hits, moved.pages_needed);
    EXPECT_GT(moved.paged_out_bytes, 3 * model_bytes);
    EXPECT_EQ(moved.disk_read_bytes > model_bytes, lowest == Tier::disk);
    EXPECT_EQ(moved.device_page_bytes + moved.host_page_bytes + moved.disk_page_bytes, model_bytes);
    EXPECT_EQ(moved.paged_in_bytes - moved.paged_out_bytes, moved.device_page_bytes);
    EXPECT_EQ(moved.disk_written_bytes - moved.disk_read_bytes, moved.disk_page_bytes);
    EXPECT_LE(moved.device_page_bytes, capacity.device_pages * sizeof(PackedState));
    EXPECT_LE(moved.host_page_bytes, capacity.host_pages * sizeof(PackedState));
    EXPECT_EQ(count_files(paged.spill_folder), 0);
  }
}

TEST_P(Residency, ViewsThatAreTooLargeForTheDeviceUseTheHostsPagesAndChangeNothing) {
  const std::vector<TrainingStep> steps = street::steps(60);
  Rig resident = rig_for(street::capacity(Tier::device));
  street::train(resident, steps);
  for (const std::size_t device_pages : {4, 20, 30}) {
    Capacity capacity = street::capacity(Tier::disk);
    capacity.device_pages = device_pages;
    Rig paged = rig_for(capacity), late = late_rig_for(capacity, {.dropping_every = 5});
    for (Rig* rig : {&paged, &late}) {
      street::train(*rig, steps);
      expect_same_model(*rig, resident);
      EXPECT_EQ(rig->pipeline.traffic().split_views, 0);
    }
  }
}

TEST_P(Residency, ARendererDrawsFromEveryTier) {
  Capacity capacity = street::capacity(Tier::disk);
  capacity.purpose = Purpose::rendering;
  capacity.passes_in_flight = 1;
  Rig rig = rig_for(capacity);
  const Splats splats = street::splats();
  for (int turn = 0; turn < 12; ++turn) {
    const reference::View view = street::view(turn * 11 % street::kStations);
    EXPECT_TRUE(matches(rig.render(view), reference::render(splats, view), view.width)) << turn;
  }
  EXPECT_GT(rig.pipeline.traffic().disk_read_bytes, 0);
}

TEST_P(Residency, NoBlockIsUsedTwiceWhenMovesAndPassesEndLateOrAreDropped) {
  const std::vector<TrainingStep> steps = street::steps(80);
  Rig resident = rig_for(street::capacity(Tier::device));
  street::train(resident, steps);
  for (const Tier lowest : {Tier::host, Tier::disk}) {
    for (const auto& [passes, dropping_every] : {std::pair{16U, 0}, {16U, 7}, {2U, 3}}) {
      SCOPED_TRACE(testing::Message() << "tier " << int(lowest) << ", dropping every " << dropping_every);
      Capacity capacity = street::capacity(lowest);
      capacity.passes_in_flight = passes;
      Rig late = late_rig_for(capacity, {.dropping_every = dropping_every});
      street::train(late, steps);
      expect_same_model(late, resident);
      const auto& backend = dynamic_cast<const LateBackend&>(*late.backend);
      EXPECT_GT(backend.overlapped_moves(), 10);
      EXPECT_EQ(backend.dropped_passes() > 0, dropping_every > 0);
    }
  }
}

TEST_P(Residency, WindowsThatAreSplitForTheirHitsAmidPagingChangeNothingEither) {
  const std::vector<TrainingStep> steps = street::steps(40);
  Capacity all = street::capacity(Tier::device), few = street::capacity(Tier::disk);
  all.pass.hits = few.pass.hits = 70;
  all.passes_in_flight = 1;
  Rig resident = rig_for(all), paged = rig_for(few), late = late_rig_for(few, {});
  street::train(resident, steps);
  EXPECT_GT(resident.pipeline.traffic().split_views, 10);
  for (Rig* rig : {&paged, &late}) {
    street::train(*rig, steps);
    expect_same_model(*rig, resident);
    EXPECT_EQ(rig->pipeline.traffic().split_views, resident.pipeline.traffic().split_views);
  }
}

TEST_P(Residency, AFullDiskIsAnErrorThatLosesNoSplat) {
  const std::vector<TrainingStep> steps = street::steps(30);
  // Nothing can be written, then a part of the first region, then a few regions.
  for (const rlim_t bytes : {rlim_t{0}, rlim_t{100'000}, rlim_t{8} << 20}) {
    SCOPED_TRACE(bytes);
    Rig rig = rig_for(street::capacity(Tier::disk)), unfailing = rig_for(street::capacity(Tier::device));
    std::size_t taken = 0;
    const auto train_the_rest = [&] {
      for (; taken < steps.size(); ++taken) {
        rig.pipeline.train(steps[taken]);
        unfailing.pipeline.train(steps[taken]);
      }
    };
    const auto with_full_disk = [&] {
      const FullDisk full(bytes);
      train_the_rest();
    };
    EXPECT_TRUE(fails_with(Status::io, rig.spill_folder.path().string(), with_full_disk));
    expect_same_model(rig, unfailing);
    train_the_rest();
    expect_same_model(rig, unfailing);
  }
}

TEST_P(Residency, ADiskThatFillsWhileLoadingIsAnError) {
  EXPECT_TRUE(fails_with(Status::io, "scratch file", [&] {
    const FullDisk full(1 << 20);
    rig_for(street::capacity(Tier::disk));
  }));
}

TEST_P(Residency, EachAllocationOrMoveThatFailsIsAnErrorThatLosesNoSplat) {
  const std::vector<TrainingStep> steps = street::steps(6);
  for (const auto fault : {&Faults::failing_allocation, &Faults::failing_move}) {
    int while_loading = 0, while_training = 0;
    // The first fills the device while it loads, and the second leaves that to the steps.
    for (const Tier lowest : {Tier::disk, Tier::host}) {
      const Capacity capacity = street::capacity(lowest);
      Faults faults;
      for (faults.*fault = 1;; ++(faults.*fault)) {
        SCOPED_TRACE(faults.*fault);
        std::optional<Rig> rig;
        try {
          rig.emplace(std::make_unique<LateBackend>(device(), capacity, faults), capacity, pages_,
                      street::paging());
        } catch (const Error& error) {
          EXPECT_STREQ(error.what(), "injected");
          ++while_loading;
          continue;
        }
        Rig unfailing = rig_for(street::capacity(Tier::device));
        if (train_through_failures(*rig, steps, unfailing) == 0) break;
        ++while_training;
      }
    }
    EXPECT_GT(while_loading, 0);
    EXPECT_GT(while_training, 0);
  }
}

}  // namespace
}  // namespace msp::test
