#include "fuzz/messages.h"
#include "fuzz/target.h"

namespace msp::fuzz {
namespace {

namespace fs = std::filesystem;

class Fuzzing : public testing::TestWithParam<std::size_t> {};
INSTANTIATE_TEST_SUITE_P(, Fuzzing, testing::Range<std::size_t>(0, targets().size()),
                         [](const auto& test) { return targets()[test.param].name; });

TEST_P(Fuzzing, NoSeedOrEarlierFindingDoesHarmTo) {
  const Target& target = targets()[GetParam()];
  const Testbed testbed(target);
  ASSERT_FALSE(testbed.seeds().empty());
  EXPECT_TRUE(testbed.run(testbed.seeds().front(), true));
  for (const std::string& seed : testbed.seeds()) EXPECT_TRUE(testbed.run(seed));
  const fs::path findings = fs::path(MSP_ROOT) / "tests/fuzz/findings" / target.name;
  if (!fs::exists(findings)) return;
  for (const fs::path& file : fs::directory_iterator(findings)) {
    SCOPED_TRACE(file);
    EXPECT_TRUE(testbed.run(test::read_bytes(file), true)) << "it names no part";
  }
}

// Or the fuzzer would never get past the first check.
TEST(FuzzingSeeds, AreSoundFiles) {
  const metrosplat::Context context("cpu");
  const fs::path seeds = fs::path(MSP_ROOT) / "tests/fuzz/seeds";
  for (const char* name : {"colmap", "transforms", "opensfm", "metashape", "kitti", "dgp", "nuscenes"})
    EXPECT_GT(metrosplat::Capture(context, seeds / name).info().photos, 1) << name;
  for (const char* name : {"ply", "spz", "sog", "gltf"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(seeds / name)) {
      if (!metrosplat::is_scene_path(file)) continue;
      EXPECT_GT(metrosplat::Scene(context, file).info().splats, 0) << file;
    }
  }
  const metrosplat::Scene drive(context, fs::path(MSP_ROOT) / "tests/releases/1.0/drive.mscene");
  for (const fs::path& file : fs::directory_iterator(seeds / "scenario")) {
    if (file.extension() != ".json") continue;
    EXPECT_GT(metrosplat::Simulation(context, drive, file).info().frames, 0) << file;
  }
  for (const fs::path& file : fs::directory_iterator(seeds / "http"))
    EXPECT_TRUE(serves_ranges(file)) << file;
  for (const fs::path& file : fs::directory_iterator(seeds / "launcher"))
    EXPECT_TRUE(launches_rank(file)) << file;
}

}  // namespace
}  // namespace msp::fuzz
