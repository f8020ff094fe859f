#include "scene/paging.h"

#include <algorithm>
#include <random>
#include <set>

#include "scene/bounds_tree.h"
#include "scene/fixtures.h"
#include "scene/merge.h"

namespace msp::test {
namespace {

TEST(Paging, EverySplatLandsOnceAndAllPagesButTheLastAreFull) {
  for (const std::size_t count : {0, 1, 255, 256, 257, 9000}) {
    const std::vector<Splat> splats = random_splats(count, 3);
    const PageStore scene({}, make_pages(splats));
    EXPECT_TRUE(same_splats(all_splats(scene), splats));
    const std::vector<Page> pages = all_pages(scene);
    ASSERT_EQ(pages.size(), (count + 255) / 256);
    for (std::size_t index = 0; index < pages.size(); ++index) {
      EXPECT_EQ(pages[index].record.id, index);
      EXPECT_EQ(pages[index].record.count, std::min<std::size_t>(256, count - 256 * index));
    }
  }
}

double mean_diagonal(std::span<const Page> pages) {
  double sum = 0;
  for (const Page& page : pages) sum += length(page.record.centres().size());
  return sum / double(pages.size());
}

TEST(Paging, PagesAreCompactWhereverAnOutlierIsListed) {
  // 64 equal cubes would fill the scene, each with a diagonal of 8.7.
  for (const std::size_t outlier : {0, 32 * 256}) {
    std::vector<Splat> splats = random_splats(64 * 256, 0);
    splats[outlier].position = {1e12, 1e12, 1e12};
    std::vector<Page> pages = make_pages(splats);
    std::erase_if(pages, [](const Page& page) { return page.record.centres().max.x > 100; });
    ASSERT_EQ(pages.size(), 63);
    EXPECT_LT(mean_diagonal(pages), 1.2 * 8.7) << outlier;
  }
}

TEST(Paging, LargeSplatsDoNotSpoilTheBoundsOfOtherPages) {
  std::vector<Splat> splats = random_splats(40 * 256, 0);
  for (std::size_t index = 0; index < splats.size(); index += 50) splats[index].log_scale.y = 2;
  const std::vector<Page> pages = make_pages(splats);
  EXPECT_EQ(
      std::ranges::count_if(pages, [](const Page& page) { return page.record.bound.max_log_scale > 0; }), 1);
}

TEST(Paging, FloatPositionsOfAnyMagnitudeStayExact) {
  std::mt19937 random(3);
  std::uniform_real_distribution<double> unit(-1, 1);
  for (const double centre : {0.0, 1e-30, -3.7, 2500.0, -5e6, 1e15}) {
    for (const double spread : {0.0, 1e-40, 1e-6, 1.0, 1e5}) {
      std::vector<Splat> splats(700);
      for (Splat& splat : splats) {
        for (int axis = 0; axis < 3; ++axis)
          splat.position[axis] = float(centre + spread * std::pow(unit(random), 5));
      }
      EXPECT_TRUE(same_splats(all_splats(PageStore({}, make_pages(splats))), splats))
          << centre << " " << spread;
    }
  }
}

TEST(Paging, MapCoordinatesKeepSubMillimetreDetail) {
  std::vector<Splat> splats = random_splats(5000, 0);
  for (std::size_t index = 0; index < splats.size(); ++index) {
    splats[index].position = Vec3d{500000.123, 5000000.456, 200} + splats[index].position * 25.0;
    splats[index].opacity = float(index);
  }
  for (const Splat& paged : all_splats(PageStore({}, make_pages(splats)))) {
    ASSERT_LT(length(paged.position - splats[std::size_t(paged.opacity)].position), 5e-5);
  }
}

TEST(PageStore, SummariesCountAndBoundTheSplatsAndIgnoreSlack) {
  const PageStore scene({}, training_pages(70, 20, 0));
  ASSERT_EQ(scene.summary().tiles, 3);
  EXPECT_TRUE(scene.summary().has_optimiser);
  EXPECT_EQ(scene.read_tile(2, WithOptimiser::no).size(), 6);
  EXPECT_EQ(scene.read_tile(2, WithOptimiser::no)[0].optimiser, nullptr);
  const std::vector<Splat> splats = all_splats(scene);
  EXPECT_EQ(scene.summary().splats, splats.size());
  EXPECT_EQ(scene.tile(0).splats + scene.tile(1).splats + scene.tile(2).splats, splats.size());
  const auto [west, east] =
      std::ranges::minmax(splats, {}, [](const Splat& splat) { return splat.position.x; });
  EXPECT_EQ(scene.summary().centres.min.x, west.position.x);
  EXPECT_EQ(scene.summary().centres.max.x, east.position.x);
  EXPECT_EQ(scene.tile(2).centres.max.x, east.position.x);
}

// Whether a round splat's ellipse, out to where an opaque one fades below 1/255, overlaps the window.
bool may_draw(const Splat& splat, const Camera& camera, const Window& window, double near_plane) {
  const auto& lens = camera.lens;
  const Vec3d p = camera.pose.rotation * (splat.position - camera.pose.position);
  const auto overlaps = [&](double slope, double focal, double centre, double size, double first,
                            double length) {
    const double held = std::clamp(slope, (-0.15 * size - centre) / focal, (1.15 * size - centre) / focal);
    const double sigma = std::exp(double{splat.log_scale.x}) * focal / p.z * std::hypot(1.0, held);
    const double radius = std::sqrt(2 * std::log(255.0) * (sigma * sigma + 0.3));
    return focal * slope + centre + radius >= first && focal * slope + centre - radius <= first + length;
  };
  return p.z > near_plane &&
         overlaps(p.x / p.z, lens.fx, lens.cx, camera.size.width, window.left, window.size.width) &&
         overlaps(p.y / p.z, lens.fy, lens.cy, camera.size.height, window.top, window.size.height);
}

std::vector<std::uint32_t> seen_items(const BoundsTree& tree, const Camera& camera, const Window& window) {
  std::vector<std::uint32_t> items;
  tree.for_each_seen({camera, window, 0.01}, [&](std::uint32_t item) { items.push_back(item); });
  return items;
}

TEST(BoundsTree, FindsEveryPageThatBruteForceDoesAndFewOthers) {
  const Vec3d site{500000, 5000000, 0};
  std::vector<Splat> splats = random_splats(300 * 256, 0);
  for (Splat& splat : splats) {
    splat.position = site + splat.position * Vec3d{20, 20, 0.2};
    splat.log_scale = Vec3f{1, 1, 1} * (splat.log_scale.x + 2.5F);
  }
  const std::vector<Page> pages = make_pages(splats);
  std::vector<Extent> extents(pages.size());
  std::ranges::transform(pages, extents.begin(), extent_of, &Page::record);
  const BoundsTree tree(extents);

  for (const Window& window : {Window{{320, 200}}, Window{{160, 104}, 160, 96}, Window{{16, 16}, 304, 0},
                               Window{{48, 16}, 64, 112}}) {
    SCOPED_TRACE(window.size.width);
    std::size_t found = 0, needed = 0;
    for (const Splat& random : random_splats(30, 0, 5)) {
      const Vec3d eye = site + random.position * Vec3d{20, 20, 2} + Vec3d{0, 0, 20};
      const Vec3d forward{random.rotation.x, random.rotation.y, -1};
      const Camera camera{{320, 200}, Lens{300, 280, 140, 120}, Pose::look_at(eye, eye + forward, {0, 1, 0})};
      const std::vector<std::uint32_t> visible = seen_items(tree, camera, window);
      ASSERT_TRUE(std::ranges::is_sorted(visible));
      found += visible.size();
      for (std::uint32_t page = 0; page < pages.size(); ++page) {
        bool draws = false;
        for (std::uint32_t lane = 0; lane < 256 && !draws; ++lane)
          draws = may_draw(pages[page].splat(lane), camera, window, 0.01);
        needed += draws ? 1 : 0;
        EXPECT_TRUE(!draws || std::ranges::binary_search(visible, page)) << page;
      }
    }
    EXPECT_GT(needed, 30);
    EXPECT_LT(found, 2 * needed);
  }
}

TEST(BoundsTree, FindsNothingBehindTheCameraOrInAnEmptyScene) {
  const Camera away{{64, 64}, Lens{50, 50, 32, 32}, Pose::look_at({0, 0, 11}, {0, 0, 12}, {0, 1, 0})};
  const std::vector<Extent> extents{extent_of(make_pages(random_splats(100, 0))[0].record)};
  for (const BoundsTree& tree : {BoundsTree(extents), BoundsTree()}) {
    EXPECT_TRUE(seen_items(tree, away, {away.size}).empty());
  }
}

std::shared_ptr<const SceneSource> shared(PageStore scene) {
  return std::make_shared<PageStore>(std::move(scene));
}

TEST(Merge, KeepsEverySplatWithUniquePageIdsAndTheHighestDegree) {
  Log log;
  const auto merged = merge_scenes(
      {shared(random_scene(9000, {.sh_degree = 1}, 1)), shared(random_scene(0, {.antialiased = true})),
       shared(random_scene(300, {.sh_degree = 2, .near_plane = 0.001F}, 2))},
      log.monitor);
  std::vector<Splat> expected = random_splats(9000, 1, 1);
  std::ranges::copy(random_splats(300, 2, 2), std::back_inserter(expected));
  EXPECT_TRUE(same_splats(all_splats(*merged), expected));
  EXPECT_EQ(merged->summary().splats, 9300);
  EXPECT_EQ(merged->tile(2).splats, 300);
  EXPECT_EQ(merged->summary().appearance.sh_degree, 2);
  EXPECT_EQ(merged->summary().appearance.near_plane, 0.001F);
  std::set<std::uint64_t> ids;
  for (const Page& page : all_pages(*merged)) EXPECT_TRUE(ids.insert(page.record.id).second);
  EXPECT_EQ(log.warnings, "");
}

TEST(Merge, TheLargestSceneDecidesTheLookAndOthersAreWarnedOf) {
  Log log;
  const auto merged = merge_scenes({shared(random_scene(10, {})),
                                    shared(random_scene(20, {.antialiased = true, .background = {1, 1, 1}}))},
                                   log.monitor);
  EXPECT_TRUE(merged->summary().appearance.antialiased);
  EXPECT_EQ(merged->summary().appearance.background.x, 1);
  EXPECT_TRUE(log.mentions("input 1 is not anti-aliased"));
  EXPECT_TRUE(log.mentions("input 1 has another background"));
}

}  // namespace
}  // namespace msp::test
