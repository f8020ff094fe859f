#include "scene/freeze.h"

#include "scene/drive_fixtures.h"
#include "scene/edit.h"
#include "scene/merge.h"
#include "scene/mscene/reader.h"
#include "scene/summaries.h"
#include "support/errors.h"

namespace msp::test {
namespace {

TEST(Freezing, PlacesTheActorsThatAreThereAndKeepsTheirEchoes) {
  const auto scene = sample_drive_scene();
  Log log;
  const auto frozen = freeze(scene, 1, log.monitor);
  EXPECT_EQ(frozen->drive(), nullptr);
  EXPECT_EQ(frozen->training()->views.size(), 2);
  expect_tight_summaries(*frozen);
  const std::vector<Splat> splats = all_splats(*frozen), walker = all_splats(*scene->drive()->read_actor(2));
  ASSERT_EQ(splats.size(), 550);
  for (std::size_t i = 0; i < walker.size(); ++i) {
    const auto [x, y, z] = walker[i].position;
    const Vec3d expected{6 + x * std::cos(2) + y * std::sin(2), -1.5 - x * std::sin(2) + y * std::cos(2),
                         1 + z};
    EXPECT_LT(length(splats[500 + i].position - expected), 1e-6);
    EXPECT_EQ(splats[500 + i].echo, walker[i].echo);
  }
  EXPECT_EQ(freeze(scene, 1.3, log.monitor)->summary().splats, 500);
  EXPECT_EQ(freeze(frozen, 7, log.monitor), frozen);
  EXPECT_EQ(log.warnings, "");
}

TEST(Freezing, WarnsOfATimeOutsideTheDriveAndRefusesOneThatIsNoNumber) {
  Log log;
  EXPECT_EQ(edit_scene(sample_drive_scene(), {.time = 2}, {}, log.monitor)->summary().splats, 500);
  EXPECT_TRUE(log.mentions("2 s is outside the drive, whose frames run from 0.5 to 1.5 s"));
  EXPECT_TRUE(fails_with(Status::argument, "the time is", [] { check_edits({.time = NAN}); }));
}

TEST(Freezing, AtTheFirstFrameComesBeforeEditsAndMergesWithAWarning) {
  const auto scene = sample_drive_scene();
  const std::vector<Splat> first = all_splats(*freeze(scene, 0.5, {}));
  for (const Edits& edits : {Edits{.crop = Box{{-99, -99, -99}, {99, 99, 99}}}, Edits{.max_splats = 500},
                             Edits{.transform = Transform{}}}) {
    Log log;
    const auto edited = edit_scene(scene, edits, {}, log.monitor);
    EXPECT_EQ(edited->drive(), nullptr);
    EXPECT_TRUE(same_splats(all_splats(*edited), first));
    EXPECT_TRUE(log.mentions("frozen at its first frame to edit it"));
  }
  Log log;
  EXPECT_EQ(edit_scene(scene, {.time = 1, .max_splats = 520}, {}, log.monitor)->summary().splats, 520);
  EXPECT_EQ(log.warnings, "");
  EXPECT_EQ(merge_scenes({scene, scene}, log.monitor)->summary().splats, 1000);
  EXPECT_TRUE(log.mentions("frozen at its first frame to merge it"));
}

TEST(Freezing, IsNotNeededForALowerShDegree) {
  const auto scene = sample_drive_scene();
  Log log;
  const auto lowered = edit_scene(scene, {.sh_degree = 1}, {}, log.monitor);
  const auto file = open_mscene(in_memory(mscene_bytes(*lowered)));
  std::vector<Page> expected = all_pages(*scene->drive()->read_actor(0));
  std::fill(expected[0].splats->begin() + row::count(1), expected[0].splats->begin() + row::echo, Row{});
  EXPECT_TRUE(same_pages(all_pages(*lowered->drive()->read_actor(0)), expected));
  EXPECT_TRUE(same_pages(all_pages(*file->drive()->read_actor(0)), expected));
  EXPECT_EQ(log.warnings, "");
}

TEST(Echoes, SurviveSortingAtEveryShDegree) {
  for (int degree = 0; degree <= kMaxShDegree; ++degree) {
    std::vector<Splat> splats = random_splats(20, degree);
    for (Splat& splat : splats) splat.echo = {splat.opacity / 10 + 0.5F, 0.25F};
    SceneBuilder builder({}, degree);
    builder.add(splats);
    EXPECT_TRUE(same_splats(all_splats(*std::move(builder).finish({}, {})), splats));
  }
}

}  // namespace
}  // namespace msp::test
