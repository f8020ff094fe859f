#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <functional>

#include "scene/fixtures.h"
#include "scene/mscene/reader.h"
#include "support/errors.h"

namespace msp::test {
namespace {

std::shared_ptr<const SceneSource> reopened(const SceneSource& scene,
                                            WithOptimiser with_optimiser = WithOptimiser::no) {
  return open_mscene(in_memory(mscene_bytes(scene, with_optimiser)));
}

TEST(SceneFile, KeepsPagesAndAppearanceAtEveryDegree) {
  for (int degree = 0; degree <= 3; ++degree) {
    const PageStore scene = random_scene(9000, {degree, true, {0.25F, 0.5F, 1}, 0.2F});
    const auto file = reopened(scene);
    EXPECT_TRUE(same_pages(all_pages(*file, WithOptimiser::yes), all_pages(scene)));
    const SceneSummary& summary = file->summary();
    EXPECT_EQ(summary.appearance.sh_degree, degree);
    EXPECT_TRUE(summary.appearance.antialiased);
    EXPECT_EQ(length(summary.appearance.background - Vec3f{0.25F, 0.5F, 1}), 0);
    EXPECT_EQ(summary.appearance.near_plane, 0.2F);
    EXPECT_EQ(summary.splats, 9000);
    EXPECT_EQ(length(summary.centres.min - scene.summary().centres.min), 0);
    EXPECT_EQ(length(summary.centres.max - scene.summary().centres.max), 0);
    EXPECT_EQ(file->tile(1).splats, 9000 - 8192);
    EXPECT_FALSE(summary.has_optimiser);
    EXPECT_FALSE(file->training());
    EXPECT_LT(file->bytes_read(), 16384 + 9000 * 4 * row::count(degree));
  }
}

TEST(SceneFile, AnEmptySceneIsValid) {
  const std::string bytes = mscene_bytes(random_scene(0, {}));
  const auto file = open_mscene(in_memory(bytes));
  EXPECT_EQ(file->summary().tiles, 0);
  EXPECT_TRUE(file->summary().centres.empty());
  EXPECT_TRUE(verify_mscene(in_memory(bytes), {}).problems.empty());
  EXPECT_TRUE(fails_with(Status::argument, "no tile 0", [&] { file->tile(0); }));
}

TEST(SceneFile, ACheckpointGivesBackItsPagesAndRecordExactly) {
  const TrainingRecord expected = training_record();
  const auto file =
      reopened(PageStore({.sh_degree = 3}, training_pages(40, 256, 3), expected), WithOptimiser::yes);
  EXPECT_TRUE(file->summary().has_optimiser);
  EXPECT_TRUE(same_pages(all_pages(*file, WithOptimiser::yes), training_pages(40, 256, 3)));
  EXPECT_EQ(file->read_tile(0, WithOptimiser::no)[0].optimiser, nullptr);

  const auto numbers = [](const TrainingRecord& r) {
    return std::vector<std::uint64_t>{
        r.step,        r.steps,      r.max_splats,          r.seed,
        r.holdout,     r.downscale,  r.views.size(),        r.refining,
        r.view_window, r.round.step, r.round.first_page_id, r.round.prunes_hidden};
  };
  const auto geometry = [](const Camera& camera) {
    const auto& lens = camera.lens;
    std::vector<double> values{
        double(camera.size.width), double(camera.size.height), lens.fx, lens.fy, lens.cx, lens.cy};
    const auto& [axes, position] = camera.pose;
    for (const Vec3d& v : {axes.x, axes.y, axes.z, position}) values.insert(values.end(), {v.x, v.y, v.z});
    return values;
  };
  const TrainingRecord record = file->training().value();
  ASSERT_EQ(numbers(record), numbers(expected));
  EXPECT_EQ(record.ssim_share, expected.ssim_share);
  EXPECT_EQ(record.round.split_tension, expected.round.split_tension);
  for (std::size_t view = 0; view < record.views.size(); ++view) {
    EXPECT_EQ(record.views[view].name, expected.views[view].name);
    EXPECT_EQ(geometry(record.views[view].camera), geometry(expected.views[view].camera));
  }
}

TEST(SceneFile, ARecordKeepsEachFlagApartAndAnInfiniteTension) {
  for (const bool refining : {false, true}) {
    const PageStore scene({}, {},
                          TrainingRecord{.refining = refining, .round = {.prunes_hidden = !refining}});
    const TrainingRecord record = reopened(scene)->training().value();
    EXPECT_EQ(record.refining, refining);
    EXPECT_EQ(record.round.prunes_hidden, !refining);
    EXPECT_EQ(record.round.split_tension, HUGE_VALF);
  }
}

TEST(SceneFile, APlainSaveDropsOptimiserRowsAndSlack) {
  std::vector<Page> expected = training_pages(3, 100, 0);
  for (Page& page : expected) {
    page.optimiser.reset();
    page.record.bound = page.tight_bound();
  }
  EXPECT_TRUE(same_pages(all_pages(*reopened(PageStore({}, training_pages(3, 100, 0))), WithOptimiser::yes),
                         expected));
}

TEST(SceneFile, ABoundThatDoesNotHoldIsWidenedOnSaving) {
  std::vector<Page> pages = training_pages(1, 10, 0);
  (*pages[0].splats)[row::position][3] = 100;
  const auto file = reopened(PageStore({}, std::move(pages)), WithOptimiser::yes);
  EXPECT_EQ(file->read_tile(0, WithOptimiser::no)[0].record.bound.max.x, 100);
}

TEST(SceneFile, ADeepIndexOpensWithOneReadAndLoadsOnDemand) {
  const TilePerPage scene(training_pages(64 * 64 + 70, 2, 0));
  const auto file = reopened(scene);
  EXPECT_EQ(file->bytes_read(), 16384);
  EXPECT_EQ(file->summary().splats, scene.summary().splats);
  EXPECT_EQ(file->read_tile(3000, WithOptimiser::no)[0].record.id,
            scene.read_tile(3000, WithOptimiser::no)[0].record.id);
  EXPECT_LT(file->bytes_read(), 2 * 16384);
  tbb::parallel_for(std::uint64_t{0}, scene.summary().tiles, [&](std::uint64_t tile) {
    EXPECT_EQ(file->tile(tile).centres.min.x, scene.tile(tile).centres.min.x);
    EXPECT_EQ(file->read_tile(tile, WithOptimiser::no)[0].tight_centres().max.x,
              scene.tile(tile).centres.max.x);
  });
}

TEST(SceneFile, TheBytesDoNotDependOnTheNumberOfThreads) {
  const TilePerPage scene(training_pages(100, 20, 0));
  EXPECT_TRUE(tbb::task_arena(1).execute([&] { return mscene_bytes(scene); }) == mscene_bytes(scene));
}

TEST(SceneFile, TheWriterRefusesWhatAReaderWould) {
  struct Parts {
    Appearance appearance;
    std::vector<Page> pages = training_pages(40, 4, 0);
    TrainingRecord record = training_record();
  };
  const std::pair<const char*, std::function<void(Parts&)>> faults[] = {
      {"not finite", [](Parts& p) { (*p.pages[39].splats)[row::opacity][0] = NAN; }},
      {"does not lie within", [](Parts& p) { p.pages[0].record.origin.y = 1e200; }},
      {"has 0 splats", [](Parts& p) { p.pages[0].record.count = 0; }},
      {"two pages have the id", [](Parts& p) { p.pages[39].record.id = p.pages[0].record.id; }},
      {"the bound of page", [](Parts& p) { p.pages[0].record.bound.max.x = HUGE_VALF; }},
      {"share of SSIM", [](Parts& p) { p.record.ssim_share = 1.5F; }},
      {"tension", [](Parts& p) { p.record.round.split_tension = NAN; }},
      {"no optimiser state", [](Parts& p) { p.pages[5].optimiser.reset(); }},
      {"optimiser state", [](Parts& p) { (*p.pages[0].optimiser)[optimiser_row::second_moment][0] = -1; }},
      {"SH degree is 4", [](Parts& p) { p.appearance.sh_degree = 4; }},
      {"near plane", [](Parts& p) { p.appearance.near_plane = NAN; }},
      {"view b.png", [](Parts& p) { p.record.views[1].camera.size.width = 0; }},
  };
  for (const auto& [cause, spoil] : faults) {
    Parts parts;
    spoil(parts);
    const PageStore scene(parts.appearance, std::move(parts.pages), parts.record);
    EXPECT_TRUE(fails_with(Status::corrupt, cause, [&] { mscene_bytes(scene, WithOptimiser::yes); }));
  }
}

}  // namespace
}  // namespace msp::test
