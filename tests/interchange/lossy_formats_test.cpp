// What compressed PLY, .splat and both forms of SOG have in common.
#include <random>

#include "interchange/formats.h"
#include "interchange/likeness.h"
#include "scene/paging.h"
#include "support/checkers.h"
#include "support/errors.h"
#include "support/full_disk.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;

struct Lossy {
  const char* label;
  const char* name;
  // About half a step of each value, for the ranges of random_splats(), and a whole one for dithered SH.
  Tolerances steps;
  bool is_bare = false;  // Has no SH and no header.
};

constexpr Tolerances kSogSteps{7e-4, 0.04, 0.002, 0.015};
constexpr Lossy kFormats[] = {{"CompressedPly", "día 1.compressed.ply", {0.014, 0.008, 0.002, 0.07}},
                              {"Splat", "día 1.splat", {0, 0.025, 0.002, 0.002}, true},
                              {"Sog", "día 1.sog", kSogSteps},
                              {"UnbundledSog", "meta.json", kSogSteps}};

class LossyFormat : public testing::TestWithParam<Lossy> {
 protected:
  // With few enough patterns of SH for a SOG's palette to hold them all.
  std::vector<Splat> sample(std::size_t count, int sh_degree) const {
    std::vector<Splat> splats = random_splats(count, format.is_bare ? 0 : sh_degree);
    for (std::size_t i = 100; i < count; ++i)
      std::copy(splats[i % 100].sh.begin() + 1, splats[i % 100].sh.end(), splats[i].sh.begin() + 1);
    return splats;
  }
  void save(const std::vector<Splat>& splats, Appearance appearance = {}) {
    if (format.is_bare) appearance.sh_degree = 0;
    save_scene(PageStore(appearance, make_pages(splats)), path, {}, log.monitor);
  }
  std::shared_ptr<const SceneSource> open() { return open_scene(path, log.monitor); }

  const Lossy& format = GetParam();
  TempFolder folder;
  fs::path path = folder / format.name;
  Log log;
};

TEST_P(LossyFormat, KeepsSplatsOfEveryDegreeToItsPrecision) {
  for (const auto& [count, sh_degree] : {std::pair{1, 3}, {256, 2}, {257, 1}, {9000, 0}, {9000, 3}}) {
    const std::vector<Splat> splats = sample(count, sh_degree);
    save(splats, {sh_degree});
    const auto scene = open();
    EXPECT_TRUE(alike(all_splats(*scene), splats, format.steps)) << count << " of degree " << sh_degree;
    EXPECT_EQ(scene->summary().appearance.sh_degree, format.is_bare ? 0 : sh_degree);
  }
}

TEST_P(LossyFormat, SplatTransformReadsWhatWeWrite) {
  MSP_SKIP_WITHOUT_SPLAT_TRANSFORM();
  for (const int sh_degree : {0, 1, 3}) {
    const std::vector<Splat> splats = sample(1000, sh_degree);
    save(splats, {.sh_degree = sh_degree, .antialiased = sh_degree == 1, .near_plane = 0.2F});
    ASSERT_TRUE(splat_transform(path, folder / "theirs.ply"));
    const auto theirs = open_scene(folder / "theirs.ply", {});
    EXPECT_TRUE(alike(all_splats(*theirs), splats, format.steps)) << sh_degree;
    EXPECT_TRUE(alike(all_splats(*theirs), all_splats(*open()))) << sh_degree;
    EXPECT_EQ(theirs->summary().appearance.antialiased, sh_degree == 1 && !format.is_bare);
  }
}

TEST_P(LossyFormat, HoldsAnEmptyScene) {
  save({}, {3});
  EXPECT_EQ(open()->summary().splats, 0);
}

TEST_P(LossyFormat, TheSameSceneGivesTheSameBytes) {
  const PageStore scene = random_scene(3000, {2});
  save_scene(scene, path, {}, {});
  const std::string first = read_bytes(path);
  save_scene(scene, path, {}, {});
  EXPECT_TRUE(read_bytes(path) == first);
}

TEST_P(LossyFormat, ExtremeValuesAreHeldInRangeAndNoSplatIsLost) {
  std::vector<Splat> splats = sample(8, 1);
  splats[0].opacity = 3e38F;
  splats[1].opacity = -3e38F;
  splats[2].log_scale = {-3e38F, -30, 80};
  splats[3].rotation = {0, 0, 0, 0};
  splats[4].sh[0] = {3e38F, -3e38F, 0};
  splats[5].sh[1] = format.is_bare ? Vec3f{} : Vec3f{3e38F, -3e38F, 0};
  save(splats, {1});
  const std::vector<Splat> found = all_splats(*open());
  ASSERT_EQ(found.size(), splats.size());
  const auto [least, most] = std::ranges::minmax(found, {}, &Splat::opacity);
  EXPECT_EQ(least.opacity, -20);
  EXPECT_EQ(most.opacity, 20);
}

TEST_P(LossyFormat, KeepsTheLookAndAPlaceOnTheMapOrWarnsOfTheirLoss) {
  std::vector<Splat> splats = random_splats(200, 1);
  for (Splat& splat : splats) {
    splat.position = splat.position + Vec3d{500000, 5000000, 0};
    splat.log_scale = splat.log_scale + Vec3f{2, 2, 2};
  }
  const Georeference place{.crs = "EPSG:32632"};
  SceneBuilder builder({}, 1);
  builder.add(splats);
  save_scene(*std::move(builder).finish({{1, true, {0.25F, 0, 1}, 0.2F}, place}, {}), path, {}, log.monitor);
  if (format.is_bare) {
    for (const char* loss : {"SH above degree 0", "anti-aliasing", "georeference", "background", "too far"})
      EXPECT_TRUE(log.mentions(loss));
    return;
  }
  const auto scene = open();
  EXPECT_EQ(log.warnings, "");
  EXPECT_TRUE(alike(all_splats(*scene), splats, format.steps));
  const SceneSummary& summary = scene->summary();
  EXPECT_TRUE(summary.appearance.antialiased);
  EXPECT_EQ(summary.appearance.background.x, 0.25F);
  EXPECT_EQ(summary.appearance.near_plane, 0.2F);
  EXPECT_EQ(summary.georeference.value().crs, place.crs);
}

TEST_P(LossyFormat, WarnsWhenItsPositionsAreTooCoarseForTheSplats) {
  std::vector<Splat> splats = sample(1000, 0);
  for (std::size_t i = 0; i < splats.size(); ++i) splats[i].position.y += i % 2 == 0 ? 5e6 : -5e6;
  save(splats);
  EXPECT_TRUE(log.mentions("splats move noticeably"));
}

TEST_P(LossyFormat, AFailedSaveLeavesTheEarlierFileAndNoOther) {
  const PageStore scene = random_scene(9000, {1});
  std::vector<Page> invalid = training_pages(1, 5, 0);
  (*invalid[0].splats)[row::opacity][2] = NAN;
  write_bytes(path, "earlier");
  EXPECT_TRUE(fails_with(Status::io, folder.path().string(), [&] {
    const FullDisk disk(20000);
    save_scene(scene, path, {}, {});
  }));
  const Monitor cancel({}, [](const char* stage, std::uint64_t done, std::uint64_t) {
    return done == 0 || std::string_view(stage) != "saving";
  });
  EXPECT_TRUE(fails_with(Status::cancelled, "saving", [&] { save_scene(scene, path, {}, cancel); }));
  EXPECT_TRUE(fails_with(Status::corrupt, "not finite",
                         [&] { save_scene(PageStore({}, std::move(invalid)), path, {}, {}); }));
  EXPECT_EQ(read_bytes(path), "earlier");
  EXPECT_EQ(count_files(folder), 1);
}

TEST_P(LossyFormat, ATruncatedFileIsRefusedByName) {
  save(sample(5, 1), {1});
  for (const fs::path& file : fs::directory_iterator(folder.path())) {
    const std::string bytes = read_bytes(file);
    // A WebP may end in a byte of padding, and a .splat after any splat.
    for (std::size_t length = 0; length + 1 < bytes.size(); length += 1 + bytes.size() / 100) {
      if (format.is_bare && length % 32 == 0) continue;
      write_bytes(file, bytes.substr(0, length));
      ASSERT_TRUE(fails_with(Status::corrupt, file.filename().string() + ": ", [&] { open(); })) << length;
    }
    write_bytes(file, bytes);
  }
}

TEST_P(LossyFormat, AFlippedBitGivesAnErrorOrASceneThatSaves) {
  save(sample(5, 1), {1});
  std::mt19937 random(1);
  int opened = 0;
  for (const fs::path& file : fs::directory_iterator(folder.path())) {
    const std::string bytes = read_bytes(file);
    for (int round = 0; round < 100; ++round) {
      std::string damaged = bytes;
      damaged[random() % bytes.size()] ^= char(1 << random() % 8);
      write_bytes(file, damaged);
      std::shared_ptr<const SceneSource> scene;
      try {
        scene = open();
        ++opened;
      } catch (const Error& error) {
        EXPECT_TRUE(std::string_view(error.what()).starts_with(folder.path().string())) << error.what();
      }
      EXPECT_NO_THROW(scene ? mscene_bytes(*scene) : "") << round;
    }
    write_bytes(file, bytes);
  }
  // Only a .sog has checksums.
  if (path.extension() != ".sog") {
    EXPECT_GT(opened, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(, LossyFormat, testing::ValuesIn(kFormats),
                         [](const testing::TestParamInfo<Lossy>& each) { return each.param.label; });

TEST(DotSplat, InvalidSplatsAreDroppedAndCounted) {
  const float values[3][8] = {{1, 2, 3, 1, 1, 0}, {NAN, 2, 3, 1, 1, 1}, {1, 2, 3, 1, -1, 1}};
  Log log;
  const auto scene =
      open_scene(std::make_shared<MemorySource>("a.SPLAT", std::as_bytes(std::span(values))), log.monitor);
  EXPECT_TRUE(log.mentions("a.SPLAT: dropped 2 of 3 splats"));
  EXPECT_EQ(all_splats(*scene).at(0).log_scale.z, -30);
}

TEST(DotSplat, ARenamedPlyIsRefused) {
  const TempFolder folder;
  write_bytes(folder / "a.splat", "ply\nformat binary_little_endian ");
  EXPECT_TRUE(fails_with(Status::corrupt, "it is a PLY", [&] { open_scene(folder / "a.splat", {}); }));
}

}  // namespace
}  // namespace msp::test
