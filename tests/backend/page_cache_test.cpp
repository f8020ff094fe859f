#include <algorithm>
#include <numeric>

#include "backend/late_backend.h"
#include "backend/on_device.h"
#include "backend/packing.h"
#include "backend/street.h"
#include "scene/fixtures.h"
#include "support/errors.h"

namespace msp::test {
namespace {

using Records = PageCache::Successors;

using Pages = OnDevice;
MSP_ON_EVERY_DEVICE(Pages);

TEST_P(Pages, ComeBackAsTheyWentInFromEveryTier) {
  Random random(1);
  std::vector<Page> pages = pages_of(scatter(oblique_view(40, 30), {.count = 1200}), {.counts = {1, 7}});
  for (Page& page : pages) {
    page.optimiser = std::make_unique<OptimiserRows>();
    for (Row& lanes : *page.optimiser)
      std::generate_n(lanes.begin(), page.record.count, [&] { return random.in({0, 1}); });
  }
  for (const Tier lowest : {Tier::device, Tier::host, Tier::disk}) {
    Rig rig(device(), street::capacity(lowest), pages);
    EXPECT_EQ(rig.cache.table().splat_count(), 1200U);
    EXPECT_EQ(rig.cache.traffic().host_page_bytes > 0, lowest != Tier::device);
    EXPECT_EQ(rig.cache.traffic().disk_page_bytes > 0, lowest == Tier::disk);
    EXPECT_TRUE(same_pages(rig.pages(), pages)) << int(lowest);
  }
}

// Changes every region, in a random order: empties it, drops its first page, or splits it and its copy in
// three. Returns the pages that should result.
std::vector<Page> rewrite_at_random(Rig& rig, Random& random) {
  const PageTable& table = rig.cache.table();
  const std::vector<RegionId> in_order = table.regions();
  std::vector<RegionId> regions;
  std::vector<std::size_t> counts, firsts;
  std::vector<Records> plans;
  std::vector<Page> expected;
  std::uint64_t next_id = table.next_page_id();
  rig.cache.settle();
  for (const RegionId region : in_order) {
    const std::vector<Page> old = rig.cache.read(region, WithOptimiser::yes);
    const double choice = random.in({0, 1});
    const std::size_t first = choice < 0.6 ? 1 : 0;
    const std::size_t count = choice < 0.2 ? 0 : (choice < 0.6 ? old.size() - 1 : 2 * old.size());
    Records plan(choice < 0.6 ? 1 : 3);
    for (std::size_t page = 0; page < count; ++page) {
      Page& made = expected.emplace_back(old[(first + page) % old.size()].clone(WithOptimiser::yes));
      made.record.id = next_id++;
      plan[page * plan.size() / count].push_back(made.record);
    }
    const auto at = std::ptrdiff_t(random.in({0, double(regions.size() + 1)}));
    regions.insert(regions.begin() + at, region);
    counts.insert(counts.begin() + at, count);
    firsts.insert(firsts.begin() + at, first);
    plans.insert(plans.begin() + at, plan);
  }
  rig.cache.rewrite(regions, counts, [&](std::size_t first, auto batch, auto to) {
    auto next = to.begin();
    for (std::size_t index = first; index < first + batch.size(); ++index) {
      const std::span<const Block> from = batch[index - first].blocks;
      for (std::size_t page = 0; page < counts[index]; ++page) {
        rig.backend->read_page({*next++, from[(firsts[index] + page) % from.size()]});
      }
    }
    EXPECT_EQ(next, to.end());
    const auto own = std::span(plans).subspan(first, batch.size());
    return std::vector(own.begin(), own.end());
  });
  EXPECT_EQ(table.next_page_id(), next_id);
  return expected;
}

class Maintenance : public OnDevice {
 protected:
  // With regions in every tier.
  Rig& trained(bool late) {
    const Capacity capacity = street::capacity(Tier::disk);
    rig_.emplace(late ? std::make_unique<LateBackend>(device(), capacity) : make_backend(device(), capacity),
                 capacity, street::pages(), street::paging());
    street::train(*rig_, street::steps(20));
    const Traffic traffic = rig_->cache.traffic();
    EXPECT_GT(std::min({traffic.device_page_bytes, traffic.host_page_bytes, traffic.disk_page_bytes}), 0);
    return *rig_;
  }

 private:
  std::optional<Rig> rig_;
};
MSP_ON_EVERY_DEVICE(Maintenance);

TEST_P(Maintenance, InspectingShowsEachRegionOnceAndChangesNothing) {
  for (const bool late : {false, true}) {
    Rig& rig = trained(late);
    const std::vector<Page> before = rig.pages();
    const std::vector<RegionId> regions = rig.cache.table().regions();
    std::vector<Page> all;
    std::size_t shown = 0;
    const auto buffer = std::make_unique<PackedState>();
    rig.cache.inspect(regions, [&](std::size_t first, std::span<const RegionPages> batch) {
      EXPECT_EQ(first, std::exchange(shown, shown + batch.size()));
      for (const auto& [records, blocks] : batch) {
        for (std::size_t page = 0; page < blocks.size(); ++page) {
          rig.backend->read_page({buffer.get(), blocks[page]});
          all.push_back(unpack_page(records[page], *buffer, WithOptimiser::yes));
        }
      }
    });
    EXPECT_TRUE(same_pages(all, before));
    EXPECT_TRUE(same_pages(rig.pages(), before));
  }
}

TEST_P(Maintenance, RewritingSplitsShrinksAndEmptiesRegionsOfEveryTierInPlace) {
  for (const bool late : {false, true}) {
    Rig& rig = trained(late);
    Random random(1);
    for (int round = 0; round < 3; ++round) {
      SCOPED_TRACE(testing::Message() << "late " << late << ", round " << round);
      const std::vector<Page> expected = rewrite_at_random(rig, random);
      const Splats splats = splats_of(expected);
      EXPECT_EQ(rig.cache.table().splat_count(), splats.size());
      const Traffic traffic = rig.cache.traffic();
      EXPECT_EQ(traffic.device_page_bytes + traffic.host_page_bytes + traffic.disk_page_bytes,
                expected.size() * sizeof(PackedState));
      // At the street's ends, where the copies of copies still fit the device.
      for (const int station : {0, street::kStations - 1}) {
        const reference::View view = street::view(station);
        EXPECT_TRUE(matches(rig.render(view), reference::render(splats, view), view.width)) << station;
      }
      ASSERT_TRUE(same_pages(rig.pages(), expected));
    }
  }
}

TEST_P(Maintenance, ARewriterThatFailsChangesNothingAndLeaksNoRoom) {
  Rig& rig = trained(false);
  const std::vector<Page> before = rig.pages();
  const std::vector<RegionId> regions = rig.cache.table().regions();
  const std::vector<std::size_t> counts(regions.size(), 10);
  for (int attempt = 0; attempt < 10; ++attempt) {
    ASSERT_TRUE(fails_with(Status::cancelled, "stop", [&] {
      rig.cache.rewrite(regions, counts, [&](std::size_t, auto batch, auto to) -> std::vector<Records> {
        for (Block block : to) rig.backend->read_page({block, batch[0].blocks[0]});
        fail(Status::cancelled, "stop");
      });
    }));
  }
  EXPECT_TRUE(same_pages(rig.pages(), before));
}

TEST_P(Maintenance, PruningEverythingLeavesTheBackground) {
  Rig& rig = trained(false);
  const std::vector<RegionId> regions = rig.cache.table().regions();
  rig.cache.rewrite(regions, std::vector<std::size_t>(regions.size()),
                    [](std::size_t, auto batch, auto) { return std::vector(batch.size(), Records(1)); });
  EXPECT_EQ(rig.cache.table().splat_count(), 0U);
  EXPECT_TRUE(rig.cache.table().regions().empty());
  const reference::View view = street::view(3);
  EXPECT_TRUE(matches(rig.render(view), reference::render({}, view), view.width));
}

// Regions of one size, so far apart that each camera sees one.
class Eviction : public testing::Test {
 protected:
  static constexpr int kRegions = 10, kRegionPages = 16, kDeviceRegions = 3;

  static reference::View view_of(int region) { return street::view(20 * region); }

  // The device ends up with regions 0, 1 and 2, of which 0 has been idle longest.
  Eviction() {
    Capacity capacity = street::capacity(Tier::disk);
    capacity.device_pages = std::size_t{kDeviceRegions} * kRegionPages;
    Splats splats;
    for (int region = 0; region < kRegions; ++region)
      splats = splats + scatter(view_of(region), {.count = kRegionPages});
    const Paging paging{.counts = {1}, .slack = 0, .regions = {kRegionPages}};
    rig_.emplace(choose_device("cpu", Monitor()), capacity, pages_of(splats, paging), paging);
    for (int region = 0; region < kDeviceRegions; ++region) is_hit(region);
  }

  void expect(const std::vector<int>& regions) {
    for (std::size_t step = 0; step < regions.size(); ++step) {
      rig_->cache.expect(step, camera_of(view_of(regions[step])), view_of(0).near_plane);
    }
  }

  bool is_hit(int region) {
    const std::uint64_t before = rig_->cache.traffic().paged_in_bytes;
    rig_->render(view_of(region));
    return rig_->cache.traffic().paged_in_bytes == before;
  }

  std::optional<Rig> rig_;
};

TEST_F(Eviction, TakesTheRegionThatIsNeededFurthestAhead) {
  Random random(1);
  std::vector<int> regions(150);
  std::ranges::generate(regions, [&] { return int(random.in({0, kRegions})); });
  expect(regions);
  std::vector held{0, 1, 2};
  for (auto next = regions.begin(); next != regions.end(); ++next) {
    rig_->cache.begin_step(next - regions.begin());
    const bool is_held = std::ranges::count(held, *next) > 0;
    ASSERT_EQ(is_hit(*next), is_held) << "step " << next - regions.begin();
    if (is_held) continue;
    *std::ranges::max_element(held, {}, [&](int region) { return std::find(next, regions.end(), region); }) =
        *next;
  }
}

TEST_F(Eviction, TakesTheRegionThatHasBeenIdleLongestWhenNoneIsExpected) {
  EXPECT_TRUE(is_hit(0));
  EXPECT_FALSE(is_hit(3));
  for (const int region : {2, 0, 3}) EXPECT_TRUE(is_hit(region)) << region;
  EXPECT_FALSE(is_hit(1));
}

TEST_F(Eviction, SpillsTheRegionsThatAreNotNeededAgain) {
  // Seven regions in turn fit the device and the host only once the other three are on the disk.
  std::vector<int> regions(35);
  for (std::size_t step = 0; step < regions.size(); ++step) regions[step] = 3 + int(step % 7);
  expect(regions);
  std::uint64_t after_first_turn = 0;
  for (std::size_t step = 0; step < regions.size(); ++step) {
    rig_->cache.begin_step(step);
    is_hit(regions[step]);
    if (step == 6) after_first_turn = rig_->cache.traffic().disk_read_bytes;
  }
  EXPECT_GT(after_first_turn, 0);
  EXPECT_EQ(rig_->cache.traffic().disk_read_bytes, after_first_turn);
}

}  // namespace
}  // namespace msp::test
