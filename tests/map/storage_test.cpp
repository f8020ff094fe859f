// A georeference, and a place far from the origin, through files and merges.
#include <random>

#include "../scene/fixtures.h"
#include "interchange/formats.h"
#include "map/earth.h"
#include "places.h"
#include "scene/merge.h"
#include "scene/paging.h"
#include "support/errors.h"
#include "support/files.h"

namespace msp::test {
namespace {

Georeference sample() {
  Georeference georeference = east_north_up({46.8, -92, 198.5});
  georeference.crs = R"(GEOCCS["Mixed Case crs día"])";
  georeference.scale = 1.0 / 3;
  return georeference;
}

std::shared_ptr<PageStore> scene_with(std::optional<Georeference> georeference, std::size_t splats = 100) {
  return std::make_shared<PageStore>(Appearance{}, make_pages(random_splats(splats, 0)), std::nullopt, 0,
                                     std::move(georeference));
}

std::shared_ptr<const SceneSource> through(const std::filesystem::path& file, const SceneSource& scene,
                                           const Monitor& monitor = {}) {
  save_scene(scene, file, {}, monitor);
  return open_scene(file, monitor);
}

void expect_sample(const SceneSource& scene) {
  const Georeference& found = scene.summary().georeference.value();
  EXPECT_EQ(found.crs, sample().crs);
  EXPECT_THAT(found.to_map({1, 20, 300}), IsWithin(0, sample().to_map({1, 20, 300})));
}

TEST(StoredGeoreference, SurvivesACopyAndEitherFormatExactly) {
  const TempFolder folder;
  expect_sample(PageStore(*scene_with(sample()), WithOptimiser::no));
  for (const char* name : {"a.mscene", "a.ply"}) {
    expect_sample(*through(folder / name, *scene_with(sample())));
    EXPECT_FALSE(through(folder / name, *scene_with({}))->summary().georeference);
  }
}

TEST(StoredGeoreference, OfTheLongestCrsFitsBesideAFullRootIndex) {
  const TempFolder folder;
  Georeference longest = sample();
  longest.crs.resize(kMaxCrsBytes);
  std::mt19937 random;
  for (char& c : longest.crs) c = char(random() % 2 == 0 ? ' ' + random() % 95 : 128 + random() % 128);
  const PageStore scene({}, training_pages(64 * kPagesPerTile, 1, 0), std::nullopt, 0, longest);
  EXPECT_EQ(through(folder / "a.mscene", scene)->summary().georeference.value().crs, longest.crs);
}

TEST(StoredGeoreference, ThatMakesNoSenseIsNeitherWrittenNorRead) {
  const TempFolder folder;
  for (const char* name : {"a.mscene", "a.ply"}) {
    for (const Georeference& bad : {Georeference{"two\nlines"}, Georeference{.crs = "EPSG:4978", .scale = 0}})
      EXPECT_TRUE(
          fails_with(Status::corrupt, "georeference", [&] { through(folder / name, *scene_with(bad)); }));
  }
  through(folder / "a.ply", *scene_with(sample()));
  std::string bytes = read_bytes(folder / "a.ply");
  write_bytes(folder / "a.ply", bytes.insert(bytes.find("georeference ") + 13, "-"));
  Log log;
  EXPECT_FALSE(open_scene(folder / "a.ply", log.monitor)->summary().georeference);
  EXPECT_TRUE(log.mentions("invalid comment"));
}

TEST(StoredGeoreference, IsKeptByAMergeWhichWarnsOfOthers) {
  Log log;
  expect_sample(*merge_scenes({scene_with(sample()), scene_with(sample())}, log.monitor));
  EXPECT_EQ(log.warnings, "");
  Georeference moved = sample();
  moved.crs = "EPSG:32615";
  expect_sample(
      *merge_scenes({scene_with(moved), scene_with(sample(), 200), scene_with({}, 300)}, log.monitor));
  EXPECT_TRUE(log.mentions("input 1 has another coordinate reference system"));
  EXPECT_TRUE(log.mentions("input 3 has no georeference"));
}

TEST(StoredGeoreference, PlacesAMergedSceneFromAnotherCrs) {
  const Geodetic place{46.8, -92, 198.5};
  const Georeference on_earth = east_north_up(place);
  const Mat3d tilted = Pose::look_at({}, {1, -2, 0.5}, {0, 0, 1}).rotation;
  const Georeference utm{"EPSG:32615", tilted, to_utm(32615, place) + Vec3d{300, -40, 5}, 0.5};
  const Georeference next_zone{"EPSG:32616", {}, to_utm(32616, place), 2};
  for (const auto& [from, to] : {std::pair(utm, on_earth), {on_earth, utm}, {utm, next_zone}}) {
    Log log;
    const auto small = scene_with(from);
    const auto merged = merge_scenes({small, scene_with(to, 200)}, log.monitor);
    EXPECT_EQ(log.warnings, "");
    const std::vector<Splat> before = all_splats(*small), after = all_splats(*merged);
    for (const std::size_t i : {0, 99}) {
      // A zone's scale is within 1 in 1000 here, which heights of up to 10 m do not share.
      EXPECT_THAT(to.to_map(after[i].position),
                  IsWithin(0.01, by_gdal(from.crs, to.crs, from.to_map(before[i].position))));
    }
  }
}

TEST(FarPly, IsWrittenAboutAStatedOriginAndReadBackInPlace) {
  const TempFolder folder;
  std::vector<Splat> splats = random_splats(500, 0);
  for (Splat& splat : splats) splat.position = splat.position + Vec3d{500000.123, 5000000.456, 200};
  splats[0].position = {500000, 5004000, 0};
  Log log;
  const auto scene = through(folder / "a.ply", PageStore({}, make_pages(splats)), log.monitor);
  EXPECT_EQ(log.warnings, "");
  EXPECT_THAT(read_bytes(folder / "a.ply").substr(0, 200),
              testing::ContainsRegex("comment metrosplat origin (49999.|50000.) (499999.|500000.) "));
  const std::vector<Splat> loaded = all_splats(*scene);
  for (const Splat& splat : std::span(splats).subspan(1))
    ASSERT_THAT(loaded, testing::Contains(testing::Field(&Splat::position, IsWithin(1e-3, splat.position))));
}

}  // namespace
}  // namespace msp::test
