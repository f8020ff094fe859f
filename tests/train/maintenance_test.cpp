// Rounds of maintenance, against a plain sort of the splats.
#include "train/maintenance.h"

#include <algorithm>
#include <map>
#include <set>

#include "backend/on_device.h"
#include "train/recipe.h"
#include "train/toy.h"

namespace msp::test {
namespace {

constexpr Vec3d kFarAway{5e5, 5e6, 0};
constexpr double kRegionSpacing = 100;
// Rows that tell which splat a new one came from.
constexpr int kNumberRow = row::sh, kLastShRow = row::count(kMaxShDegree) - 1;

bool is_faint(std::size_t i) { return i % 10 == 0; }
bool is_hidden(std::size_t i) { return i % 7 == 0; }

struct Descendant {
  Splat splat;
  float updates = 0, views = 0;
};

// Each region fills a unit cube, and they stand in a row along x.
class Maintaining : public OnDevice {
 protected:
  void build(std::size_t regions, std::size_t pages, std::uint32_t per_page) {
    Random random(3);
    splats_.clear();
    tensions_.clear();
    std::vector<std::vector<Page>> made(regions);
    for (std::size_t id = 0; id < regions * pages; ++id) {
      const std::size_t region = id / pages;
      Page& page = made[region].emplace_back(Page{
          {.id = id, .count = per_page, .origin = kFarAway + Vec3d{kRegionSpacing * double(region), 0, 0}}});
      page.optimiser = std::make_unique<OptimiserRows>();
      for (std::uint32_t lane = 0; lane < per_page; ++lane) add_splat(page, lane, random);
      page.record.bound = page.tight_bound();
    }
    maintenance_.reset();
    cache_.reset();
    const Capacity capacity{.purpose = Purpose::training, .device_pages = device_pages_, .host_pages = 4096};
    backend_ = make_backend(device(), capacity);
    cache_ = std::make_unique<PageCache>(
        *backend_, capacity, "", Regions{regions, [&](std::uint64_t i) { return std::move(made[i]); }},
        Monitor());
    maintenance_ = std::make_unique<Maintenance>(*backend_, *cache_, run_);
    run_.max_splats = splats_.size();
  }

  void add_splat(Page& page, std::uint32_t lane, Random& random) {
    const std::size_t i = splats_.size();
    const Vec3d offset{random.in({0, 1}), random.in({0, 1}), random.in({0, 1})};
    // A quarter turn about z, so its longest axis lies along y.
    page.set_splat(lane,
                   {page.record.origin + offset, log_scale_of_(i), is_faint(i) ? -9.0F : 0, {1, 0, 0, 1}});
    (*page.splats)[kNumberRow][lane] = float(i);
    (*page.splats)[kLastShRow][lane] = float(i % 1024);
    splats_.push_back(page.splat(lane));
    OptimiserRows& rows = *page.optimiser;
    rows[optimiser_row::updates][lane] = 77;
    rows[optimiser_row::views][lane] = 10;
    rows[optimiser_row::weight][lane] = is_hidden(i) ? 0 : 50;
    rows[optimiser_row::tension][lane] = tensions_.emplace_back(tension_of_(random));
  }

  // Of each splat that there was at first.
  std::vector<std::vector<Descendant>> descendants() {
    std::vector<std::vector<Descendant>> found(splats_.size());
    for (const RegionId region : cache_->table().regions()) {
      for (const Page& page : cache_->read(region, WithOptimiser::yes)) {
        for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
          const OptimiserRows& rows = *page.optimiser;
          found.at(std::size_t((*page.splats)[kNumberRow][lane]))
              .push_back(
                  {page.splat(lane), rows[optimiser_row::updates][lane], rows[optimiser_row::views][lane]});
        }
      }
    }
    return found;
  }

  static Camera camera_on(std::size_t region) {
    Camera camera{{64, 64}, Lens{64, 64, 32, 32}};
    camera.pose.position = kFarAway + Vec3d{kRegionSpacing * double(region), 0, -5};
    return camera;
  }

  std::function<float(Random&)> tension_of_ = [](Random& random) {
    return float(std::exp(random.in({-1, 1})));
  };
  std::function<Vec3f(std::size_t)> log_scale_of_ = [](std::size_t) { return Vec3f{-3, -4, -5}; };
  std::size_t device_pages_ = 128;
  std::vector<Splat> splats_;
  std::vector<float> tensions_;
  TrainingRecord run_{.step = 50};
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<PageCache> cache_;
  std::unique_ptr<Maintenance> maintenance_;
};
MSP_ON_EVERY_DEVICE(Maintaining);

TEST_P(Maintaining, HiddenSplatsGoOnlyOnceEveryViewHasHadItsSay) {
  for (const bool saw_every_view : {false, true}) {
    build(2, 3, 200);
    maintenance_->begin_round({.saw_every_view = saw_every_view});
    const auto found = descendants();
    for (std::size_t i = 0; i < found.size(); ++i) {
      ASSERT_EQ(found[i].size(), is_faint(i) || (saw_every_view && is_hidden(i)) ? 0U : 1U) << i;
    }
  }
}

TEST_P(Maintaining, AModelThatFitsTwiceNeverLeavesTheDevice) {
  build(3, 8, 200);
  maintenance_->begin_round({.grows = true});
  EXPECT_EQ(cache_->traffic().paged_out_bytes, 0);
  EXPECT_EQ(cache_->traffic().host_page_bytes, 0);
}

TEST_P(Maintaining, PagesAreCellsThatHardlyOverlapAndLargeSplatsHaveTheirOwn) {
  log_scale_of_ = [](std::size_t i) { return Vec3f{i % 97 == 1 ? -3.0F : -8.0F, -8, -8}; };
  // With too little room on the device, the new pages are on the host.
  for (const std::size_t device_pages : {128, 40}) {
    device_pages_ = device_pages;
    build(1, kPagesPerTile, kPageSize);
    run_.max_splats += 1000;
    maintenance_->begin_round({.grows = true, .share_of_room = 1});
    double volume = 0;
    int with_large = 0;
    for (const RegionId region : cache_->table().regions()) {
      for (const Page& page : cache_->read(region, WithOptimiser::no)) {
        const PageBound bound = page.tight_bound();
        const Vec3f size = bound.max - bound.min;
        if (bound.max_log_scale > -5) {
          ++with_large;
        } else {
          volume += size.x * size.y * size.z;
          EXPECT_LT(max_element(size), 0.8);
        }
      }
    }
    EXPECT_EQ(with_large, 2);
    EXPECT_NEAR(volume, 1, 0.1);
  }
}

TEST_P(Maintaining, APageThatIsPartlyEmptyIsACellLikeTheRest) {
  build(1, kPagesPerTile, kPageSize);
  maintenance_->begin_round({});
  for (const Page& page : cache_->read(0, WithOptimiser::no)) {
    const PageBound bound = page.tight_bound();
    EXPECT_LT(max_element(bound.max - bound.min), 0.8) << page.record.count << " splats";
  }
}

TEST_P(Maintaining, TheTensestSplatsSplitUntilTheGoalIsMetExactly) {
  build(2, 3, 200);
  run_.max_splats += 200;
  maintenance_->begin_round({.grows = true, .share_of_room = 0.5});
  const auto found = descendants();
  std::multimap<float, std::size_t, std::greater<>> by_tension;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!is_faint(i)) by_tension.emplace(tensions_[i], found[i].size());
  }
  std::size_t rank = 0;
  for (const auto& [tension, count] : by_tension) ASSERT_EQ(count, rank++ < 120 + 100 ? 2U : 1U) << tension;
}

TEST_P(Maintaining, TiesNeverCarryTheCountPastTheCap) {
  tension_of_ = [](Random&) { return 1.0F; };
  build(2, 3, 200);
  run_.max_splats += 10;
  maintenance_->begin_round({.grows = true, .share_of_room = 1});
  EXPECT_LE(cache_->table().splat_count(), run_.max_splats);
}

TEST_P(Maintaining, SplatsKeepTheirValuesAndHalvesStartAfreshAlongTheLongestAxis) {
  build(1, 6, 200);
  maintenance_->begin_round({.grows = true});
  const auto found = descendants();
  for (std::size_t i = 0; i < found.size(); ++i) {
    const bool is_split = found[i].size() == 2;
    double sides = 0;
    for (const auto& [splat, updates, views] : found[i]) {
      const Vec3d moved = splat.position - splats_[i].position;
      ASSERT_NEAR(std::abs(moved.y), is_split ? recipe::kHalving.offset * std::exp(-3) : 0, 1e-6);
      ASSERT_NEAR(std::hypot(moved.x, moved.z), 0, 1e-6);
      ASSERT_EQ(splat.log_scale.x < -3, is_split);
      ASSERT_EQ(splat.sh.back().z, splats_[i].sh.back().z);
      ASSERT_EQ(updates, is_split ? 0 : 77);
      ASSERT_EQ(views, 0);
      sides += moved.y;
    }
    ASSERT_NEAR(sides, 0, 1e-6);
  }
}

TEST_P(Maintaining, ARegionThatOutgrowsATileBecomesTwoOfFullPagesWithNewIdsAndRoomToMove) {
  build(1, kPagesPerTile, kPageSize);
  run_.max_splats += 1000;
  maintenance_->begin_round({.grows = true, .share_of_room = 1});
  EXPECT_EQ(cache_->table().splat_count(), run_.max_splats);
  ASSERT_EQ(cache_->table().regions().size(), 2U);
  std::set<std::uint64_t> ids;
  int partly_empty = 0;
  for (const RegionId region : cache_->table().regions()) {
    for (const Page& page : cache_->read(region, WithOptimiser::no)) {
      EXPECT_TRUE(page.record.id >= kPagesPerTile && ids.insert(page.record.id).second);
      partly_empty += int(page.record.count < kPageSize);
      const PageBound tight = page.tight_bound(), &bound = page.record.bound;
      EXPECT_GT(bound.max_log_scale, tight.max_log_scale);
      for (int axis = 0; axis < 3; ++axis) {
        EXPECT_TRUE(bound.min[axis] < tight.min[axis] && bound.max[axis] > tight.max[axis]);
      }
    }
  }
  EXPECT_LE(partly_empty, 1);
}

TEST_P(Maintaining, ALargeModelIsReachedViewByViewAndComesCloseToItsGoal) {
  constexpr std::size_t kRegions = 500;
  build(kRegions, 1, 200);
  run_.max_splats += 20'000;
  maintenance_->begin_round({.grows = true, .share_of_room = 0.5});
  EXPECT_EQ(cache_->table().splat_count(), splats_.size());
  for (std::size_t region = 0; region < kRegions; ++region) {
    const std::array cameras{Shot{camera_on(region)}};
    ASSERT_TRUE(maintenance_->is_due(cameras[0], 0.1));
    maintenance_->reach(cameras, 0.1);
    ASSERT_FALSE(maintenance_->is_due(cameras[0], 0.1));
  }
  EXPECT_NEAR(double(cache_->table().splat_count() - splats_.size()), 10'000, 1000);
}

TEST_P(Maintaining, ASampleThatMisleadsNeverCarriesTheCountPastTheCap) {
  build(500, 1, 200);
  run_.max_splats += 500;
  maintenance_->begin_round({.grows = true, .share_of_room = 1});
  run_.round.split_tension = 0;
  for (std::size_t region = 0; region < 500; ++region) {
    maintenance_->reach(std::array{Shot{camera_on(region)}}, 0.1);
    ASSERT_LE(cache_->table().splat_count(), run_.max_splats);
  }
  EXPECT_EQ(cache_->table().splat_count(), run_.max_splats);
}

TEST_P(Maintaining, RegionsThatNoViewCallsForArePrunedARoundLater) {
  build(500, 1, 70);
  maintenance_->begin_round({.saw_every_view = true});
  EXPECT_EQ(cache_->table().splat_count(), 500U * 70);
  maintenance_->begin_round({.saw_every_view = true});
  EXPECT_EQ(cache_->table().splat_count(), 500U * (70 - 7 - 10 + 1));
}

}  // namespace
}  // namespace msp::test
