#include <zlib.h>

#include "interchange/formats.h"
#include "interchange/likeness.h"
#include "support/checkers.h"
#include "support/errors.h"
#include "support/full_disk.h"

namespace msp::test {
namespace {

using namespace std::string_literals;

std::string saved(const SceneSource& scene, const SaveOptions& options = {}, const Monitor& monitor = {}) {
  const TempFolder folder;
  save_scene(scene, folder / "a.spz", options, monitor);
  return read_bytes(folder / "a.spz");
}

std::shared_ptr<const SceneSource> opened(std::string_view bytes, SpzAxes axes = SpzAxes::spec,
                                          const Monitor& monitor = {}) {
  return open_scene(std::make_shared<MemorySource>("a.spz", std::as_bytes(std::span(bytes))), monitor,
                    {.spz_axes = axes});
}

std::string gzipped(const std::string& bytes) {
  const TempFolder folder;
  gzFile file = gzopen((folder / "a.gz").c_str(), "wb");
  gzwrite(file, bytes.data(), unsigned(bytes.size()));
  gzclose(file);
  return read_bytes(folder / "a.gz");
}

std::string gunzipped(const std::string& bytes) {
  const TempFolder folder;
  write_bytes(folder / "a.gz", bytes);
  gzFile file = gzopen((folder / "a.gz").c_str(), "rb");
  std::string plain(1 << 16, 0);
  plain.resize(gzread(file, plain.data(), unsigned(plain.size())));
  gzclose(file);
  return plain;
}

std::string word(std::uint32_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

std::string header(std::uint32_t version, std::uint32_t count, char degree = 0, char flags = 0) {
  return "NGSP" + word(version) + word(count) + degree + '\x0c' + flags + '\0';
}

// At (1, 2, -3) with 12 fraction bits, and then its opacity, colour, scale and rotation in version 3.
const std::string kPosition = "\x00\x10\x00\x00\x20\x00\x00\xd0\xff"s;
const std::string kLook = "\x80\x80\x80\x80\xa0\x80\x70"s, kNoRotation = "\x00\x00\x00\xc0"s;
const std::string kPackedSplat = kPosition + kLook + kNoRotation;

TEST(Spz, KeepsSplatsToItsPrecisionInEveryVersionAndDegree) {
  for (const int version : {2, 3, 4}) {
    for (int degree = 0; degree <= 3; ++degree) {
      Log log;
      const auto scene = opened(saved(random_scene(500, {degree}), {.spz_version = version}, log.monitor));
      Tolerances most = kSpzSteps;
      if (version == 2) most.covariance = 0.3;  // It loses w where that is near 0.
      EXPECT_TRUE(alike(all_splats(*scene), random_splats(500, degree), most)) << version << " " << degree;
      EXPECT_EQ(scene->summary().appearance.sh_degree, degree);
      EXPECT_EQ(log.warnings, "");
    }
    EXPECT_EQ(opened(saved(random_scene(0, {3}), {.spz_version = version}))->summary().splats, 0);
  }
}

TEST(Spz, KeepsItsArraysInStepThroughManyTiles) {
  constexpr std::size_t kCount = 70000;
  const PageStore scene = random_scene(kCount, {1});
  for (const int version : {3, 4})
    EXPECT_TRUE(alike(all_splats(*opened(saved(scene, {.spz_version = version}))), random_splats(kCount, 1),
                      kSpzSteps));
}

TEST(Spz, WritesATiltedSplatInTheSpecificationsAxesOrderAndUnits) {
  Splat splat{{1, 2, -3}, {0, -2, -3}, 0, {0.8F, 0, 0.6F, 0}};
  splat.sh = {{{1, 0, -1}, {0.5F, 0, 0}, {0, 0.25F, 0}, {0, 0, 0.5F}}};
  // w is largest and left out, and y is -0.6, or 434 in 511ths of the root of a half.
  const std::string rotation = word(3U << 30 | (512 + 434) << 10);
  EXPECT_EQ(gunzipped(saved(scene_of({splat}, {1}))),
            header(3, 1, 1) + "\x00\x10\x00\x00\xe0\xff\x00\x30\x00"s + "\x80\xa6\x80\x59\xa0\x80\x70" +
                rotation + "\x40\x80\x80\x80\x60\x80\x80\x80\xc0");
}

TEST(Spz, AxesAreAHalfTurnFromPlysUnlessToldOtherwise) {
  const PageStore scene = random_scene(200, {3});
  const std::vector<Splat> splats = random_splats(200, 3);
  EXPECT_TRUE(alike(all_splats(*opened(saved(scene), SpzAxes::ply)), splats, kSpzSteps, kHalfTurnAboutX));
  EXPECT_TRUE(
      alike(all_splats(*opened(saved(scene, {.spz_axes = SpzAxes::ply}), SpzAxes::ply)), splats, kSpzSteps));
}

TEST(Spz, AnotherWritersFileMatchesItsPly) {
  MSP_SKIP_WITHOUT_DATA("splats");
  const auto splats_of = [](const std::string& ending) {
    return all_splats(*open_scene(real_data("splats/test-splat.3-points-from-train" + ending), {}));
  };
  EXPECT_TRUE(alike(splats_of(".spz"), splats_of(".ply"), kSpzSteps));
}

TEST(Spz, SplatTransformReadsEveryVersionAsWeDo) {
  MSP_SKIP_WITHOUT_SPLAT_TRANSFORM();
  const TempFolder folder;
  for (const int version : {2, 3, 4}) {
    // It takes an SPZ to have the axes of a PLY.
    const std::string bytes =
        saved(random_scene(300, {3}), {.spz_axes = SpzAxes::ply, .spz_version = version});
    write_bytes(folder / "a.spz", bytes);
    ASSERT_TRUE(splat_transform(folder / "a.spz", folder / "b.ply"));
    EXPECT_TRUE(alike(all_splats(*open_scene(folder / "b.ply", {})), all_splats(*opened(bytes, SpzAxes::ply)),
                      {.covariance = 1e-3}))
        << version;
  }
}

TEST(Spz, ReadsTheHalfFloatsOfVersion1) {
  const std::string halves = "\x00\x3e\x00\xc0\x01\x00"s, infinite = "\x00\x7c\x00\x00\x00\x00"s;
  Log log;
  const auto splats = all_splats(*opened(gzipped(header(1, 2) + halves + infinite + std::string(20, '\x80')),
                                         SpzAxes::ply, log.monitor));
  ASSERT_EQ(splats.size(), 1);
  EXPECT_EQ(length(splats[0].position - Vec3d{1.5, -2, 0x1p-24}), 0);
  EXPECT_TRUE(log.mentions("dropped 1 of 2"));
}

TEST(Spz, CutsDegree4To3WithAWarning) {
  std::string sh;
  for (int k = 1; k <= 24; ++k) sh += std::string(3, char(128 + k));
  Log log;
  const std::string arrays = kPosition + kPosition + kLook + kLook + kNoRotation + kNoRotation + sh + sh;
  const auto scene = opened(gzipped(header(3, 2, 4) + arrays), SpzAxes::ply, log.monitor);
  EXPECT_EQ(scene->summary().appearance.sh_degree, 3);
  for (const Splat& splat : all_splats(*scene)) EXPECT_EQ(splat.sh[15].z, 15 / 128.0F);
  EXPECT_TRUE(log.mentions("its SH degree, 4, is cut to 3"));
}

TEST(Spz, ObeysAnExtensionThatStatesItsAxesAndSkipsOthers) {
  const auto extensions = [](std::uint32_t axes) {
    return word(0x12340001) + word(3) + "abc" + word(0xadbe0003) + word(4) + word(axes);
  };
  const auto position_with = [&](std::uint32_t axes, const Monitor& monitor = {}) {
    return opened(gzipped(header(3, 1, 0, 2) + kPackedSplat + extensions(axes)), SpzAxes::spec, monitor)
        ->summary()
        .centres.min;
  };
  EXPECT_EQ(length(position_with(4) - Vec3d{1, -2, 3}), 0);
  EXPECT_EQ(length(position_with(6) - Vec3d{1, 2, -3}), 0);
  EXPECT_EQ(length(position_with(7) - Vec3d{-1, -2, -3}), 0);
  Log log;
  EXPECT_EQ(length(position_with(17, log.monitor) - Vec3d{1, 2, -3}), 0);
  EXPECT_TRUE(log.mentions("coordinate system 17"));
  opened(gzipped(header(3, 1, 0, 2) + kPackedSplat + word(0x4e530001) + word(0)), SpzAxes::spec, log.monitor);
  EXPECT_TRUE(log.mentions("ignoring its georeference"));

  // The reference library's names, in its order, say where the stored x, y and z point.
  const std::map<char, Vec3d> ours{{'R', {1, 0, 0}},  {'L', {-1, 0, 0}}, {'D', {0, 1, 0}},
                                   {'U', {0, -1, 0}}, {'F', {0, 0, 1}},  {'B', {0, 0, -1}}};
  std::uint32_t system = 0;
  for (const char* name : {"LDB", "RDB", "LUB", "RUB", "LDF", "RDF", "LUF", "RUF", "LFD", "RFD", "LFU", "RFU",
                           "LBD", "RBD", "LBU", "RBU"}) {
    const Vec3d expected = ours.at(name[0]) + ours.at(name[1]) * 2.0 - ours.at(name[2]) * 3.0;
    EXPECT_EQ(length(position_with(++system) - expected), 0) << name;
  }

  std::string newest = saved(scene_of({{{1, 2, -3}}}), {.spz_axes = SpzAxes::ply, .spz_version = 4});
  newest[14] = 2;
  newest.replace(16, 4, word(32 + extensions(6).size())).insert(32, extensions(6));
  EXPECT_EQ(length(opened(newest)->summary().centres.min - Vec3d{1, 2, -3}), 0);
}

TEST(Spz, AFarSplatTakesFewerFractionBitsAndNeverWraps) {
  for (const double x : {2047.9999, -2048.0, 2500.0}) {
    const std::string bytes = saved(scene_of({{{x, 0, 0}}}));
    EXPECT_EQ(gunzipped(bytes)[13], 11);
    EXPECT_NEAR(opened(bytes)->summary().centres.min.x, x, 0x1p-12);
  }
}

TEST(Spz, ATinySceneTakesMoreFractionBits) {
  std::vector<Splat> splats = random_splats(100, 0);
  for (Splat& splat : splats) splat.position = splat.position * 1e-3;
  Tolerances most = kSpzSteps;
  most.position = 2e-5;
  EXPECT_TRUE(alike(all_splats(*opened(saved(scene_of(splats)))), splats, most));
}

TEST(Spz, WarnsAndThenRefusesAsDistanceEatsPrecision) {
  std::vector<Splat> splats = random_splats(100, 0);
  for (Splat& splat : splats) splat.log_scale = {-5, -5, -5};
  Log log;
  saved(scene_of(moved(splats, {20000, 0, 0})), {}, log.monitor);
  EXPECT_TRUE(log.mentions("move noticeably"));
  EXPECT_TRUE(fails_with(Status::unsupported, "a step of 0.0625",
                         [&] { saved(scene_of(moved(splats, {5e5, 0, 0}))); }));
  EXPECT_TRUE(fails_with(Status::unsupported, "a.spz: splats lie 5000",
                         [&] { saved(scene_of(moved(splats, {0, 5e6, 0}))); }));
}

TEST(Spz, WarnsOfValuesPastItsRanges) {
  std::vector<Splat> splats(3);
  splats[0].log_scale = {7, 0, 0};
  splats[1].log_scale = {0, 0, -30};
  splats[2].sh[1].x = 1e30F;
  Log log;
  saved(scene_of(splats, {1}), {}, log.monitor);
  EXPECT_TRUE(log.mentions("1 of 3 splats change size"));
  EXPECT_TRUE(log.mentions("the colours of 1 of 3 splats"));
}

TEST(Spz, TheRenderModeIsTheFirstFlag) {
  for (const bool antialiased : {false, true}) {
    const std::string bytes = saved(random_scene(1, {0, antialiased}));
    EXPECT_EQ(gunzipped(bytes)[14], int(antialiased));
    EXPECT_EQ(opened(bytes)->summary().appearance.antialiased, antialiased);
  }
}

TEST(Spz, EveryTruncationIsRefused) {
  for (const int version : {3, 4}) {
    const std::string bytes = saved(random_scene(5, {1}), {.spz_version = version});
    for (std::size_t size = 0; size < bytes.size(); ++size)
      EXPECT_TRUE(fails_with(Status::corrupt, "a.spz: ", [&] { opened(bytes.substr(0, size)); })) << size;
  }
}

TEST(Spz, DamageToCompressedDataIsRefusedOrHarmless) {
  // Before these offsets lie gzip's time stamp, and version 4's header, which no checksum covers.
  for (const auto& [version, first] : {std::pair{3, 10}, {4, 32}}) {
    const std::string bytes = saved(random_scene(5, {1}), {.spz_version = version});
    const std::vector<Splat> whole = all_splats(*opened(bytes));
    for (std::size_t at = first; at < bytes.size(); ++at) {
      std::string damaged = bytes;
      damaged[at] ^= 0x10;
      try {
        EXPECT_TRUE(same_splats(all_splats(*opened(damaged)), whole)) << version << " " << at;
      } catch (const Error& error) {
        EXPECT_NE(error.status(), Status::internal);
        EXPECT_TRUE(std::string_view(error.what()).starts_with("a.spz: "));
      }
    }
  }
}

TEST(Spz, RefusesAWrongHeaderByItsFault) {
  const auto refuses = [](Status status, std::string_view text, const std::string& bytes) {
    return fails_with(status, text, [&] { opened(bytes); });
  };
  EXPECT_TRUE(refuses(Status::corrupt, "not an SPZ file", gzipped("ply\nformat ascii 1.0\n")));
  EXPECT_TRUE(refuses(Status::version, "version 5", header(5, 1) + kPackedSplat));
  EXPECT_TRUE(refuses(Status::corrupt, "not compressed as", header(3, 1) + kPackedSplat));
  EXPECT_TRUE(refuses(Status::corrupt, "SH degree is 5", gzipped(header(3, 1, 5) + kPackedSplat)));
  EXPECT_TRUE(refuses(Status::corrupt, "holds less", gzipped(header(3, 2) + kPackedSplat)));
  EXPECT_TRUE(
      refuses(Status::corrupt, "4000000000 splats, too many", gzipped(header(3, 4000000000) + kPackedSplat)));
  Log log;
  EXPECT_EQ(
      opened(gzipped(header(3, 1) + kPackedSplat + "more"), SpzAxes::spec, log.monitor)->summary().splats, 1);
  EXPECT_TRUE(log.mentions("ignoring data after"));
}

TEST(Spz, AFailedSaveLeavesTheEarlierFile) {
  const TempFolder folder;
  write_bytes(folder / "a.spz", "earlier");
  const PageStore scene = random_scene(1000, {3});
  const auto save = [&](int version) { save_scene(scene, folder / "a.spz", {.spz_version = version}, {}); };
  EXPECT_TRUE(fails_with(Status::argument, "version 1 cannot be written", [&] { save(1); }));
  {
    const FullDisk full(1000);
    EXPECT_TRUE(fails_with(Status::io, "cannot write", [&] { save(3); }));
  }
  EXPECT_EQ(read_bytes(folder / "a.spz"), "earlier");
  EXPECT_EQ(count_files(folder), 1);
}

}  // namespace
}  // namespace msp::test
