// Jobs under budgets, and refining.
#include <regex>

#include "support/full_disk.h"
#include "tool.h"

namespace msp::test {
namespace {

using nlohmann::json;

std::string mebibytes(int count) { return std::to_string(count) + "MiB"; }

// In MiB: the least budget that a refusal names, or 0.
int named_budget(const Outcome& outcome) {
  std::smatch match;
  return std::regex_search(outcome.err, match, std::regex("at least ([0-9]+) MiB")) ? std::stoi(match[1]) : 0;
}

// In MiB: what the refusals of a command's jobs lead to from one byte. The command works with it.
int least_budget(const Arguments& arguments, const std::string& option) {
  int least = 0;
  while (true) {
    const Outcome outcome = run(with(arguments, {option, least == 0 ? "1" : mebibytes(least)}));
    if (outcome.status == 0 && least != 0) return least;
    const int named = named_budget(outcome);
    if (outcome.status != 1 || named <= least) {
      throw std::runtime_error(option + " names no budget that works: " + testing::PrintToString(outcome));
    }
    least = named;
  }
}

Arguments with_least(const Arguments& arguments, const std::string& option) {
  return with(arguments, {option, mebibytes(least_budget(arguments, option))});
}

Arguments bench(const char* splats) {
  return {"bench", "city", "--splats", splats, "--downscale", "20", "--device", "cpu"};
}

class Paging : public WithCapture {
 protected:
  const std::string checkpoint_ = path("checkpoint.mscene");
};

TEST_F(Paging, ABudgetTooSmallIsRefusedNamingTheLeastThatWorks) {
  for (const Arguments& arguments :
       {train({"--steps", "20"}), Arguments{"eval", scene_, capture_, "--device", "cpu"},
        Arguments{"render", scene_, "-o", path("out"), "--orbit", "1", "--device", "cpu"}}) {
    for (const char* option : {"--device-memory", "--host-memory"}) {
      SCOPED_TRACE(arguments[0] + " " + option);
      const int least = least_budget(arguments, option);
      const std::string named = "at least " + std::to_string(least) + " MiB";
      EXPECT_THAT(run(with(arguments, {option, "1"})), Exits(1, named));
      EXPECT_THAT(run(with(arguments, {option, mebibytes(least - 1)})), Exits(1, named));
    }
  }
}

TEST_F(Paging, AKilledRunResumesWithOtherBudgetsAndFinishes) {
  {
    const Process killed(train({"--steps", "1G", "--checkpoint", checkpoint_, "--checkpoint-every", "0.1"}));
    killed.await_file(checkpoint_);
  }
  const int steps = run_json({"info", checkpoint_}).at("training").at("steps").get<int>() + 20;
  const Arguments resume = train({"--resume", checkpoint_, "--steps", std::to_string(steps)});
  EXPECT_EQ(run_json(with_least(with_least(resume, "--device-memory"), "--host-memory")).at("steps"), steps);
  EXPECT_EQ(run_json({"verify", scene_}).at("ok"), true);
}

TEST_F(Paging, APhotoThatGoesMissingEndsTheRunWithACheckpoint) {
  // Over a MiB of pixels, which the least budget cannot keep.
  run_json({"synth", "object", "-o", capture_, "--views", "12", "--width", "199", "--height", "150"});
  const int least = least_budget(train({"--steps", "1"}), "--host-memory");
  Process process(train({"--steps", "1G", "--host-memory", mebibytes(least), "--checkpoint", checkpoint_,
                         "--checkpoint-every", "0.1"}));
  process.await_file(checkpoint_);
  std::filesystem::remove(checkpoint_);
  std::filesystem::remove_all(std::filesystem::path(capture_) / "images");
  EXPECT_THAT(process.wait(), Exits(1, "images"));
  EXPECT_GT(run_json({"info", checkpoint_}).at("training").at("steps"), 0);
}

TEST_F(Paging, RefiningKeepsTheSplatsOfAPlyAndFitsThemBetter) {
  const json first = run_json(train({"--steps", "20"}));
  const Arguments eval{"eval", scene_, capture_, "--device", "cpu"};
  const double before = run_json(eval).at("psnr");
  run_json({"convert", scene_, path("scene.ply")});
  const json refined =
      run_json(train({"--refine", path("scene.ply"), "--steps", "200", "--view-window", "2"}));
  EXPECT_EQ(refined.at("steps"), 200);
  EXPECT_EQ(refined.at("splats"), first.at("splats"));
  EXPECT_GT(run_json(eval).at("psnr"), before + 0.5);
}

TEST(BenchCity, TimesWholeEpochsOfACityThatFits) {
  const json result = run_json(bench("12k"));
  EXPECT_EQ(result.at("splats"), 10'000);
  EXPECT_EQ(result.at("visible"), 10'000);
  EXPECT_EQ(result.at("steps"), 2 * 8);
  EXPECT_EQ(result.at("hit_rate"), 1);
  for (const char* key : {"render_ms", "step_ms", "setup_seconds", "peak_host_bytes", "pages_needed"}) {
    EXPECT_GT(result.at(key), 0) << key;
  }
  for (const char* key : {"peak_device_bytes", "paged_in_bytes_per_step", "paged_out_bytes_per_step",
                          "disk_read_bytes_per_step", "disk_written_bytes_per_step", "kernel_ms",
                          "paging_in_ms", "paging_out_ms"}) {
    EXPECT_EQ(result.at(key), 0) << key;
  }
}

TEST(BenchCity, ReportsTheMissesOfACityThatDoesNotFit) {
  const json result =
      run_json(with_least(with(bench("160k"), {"--views", "survey", "--epochs", "1"}), "--device-memory"));
  EXPECT_EQ(result.at("steps"), 8);
  EXPECT_LT(result.at("hit_rate"), 1);
  EXPECT_GT(result.at("host_page_bytes"), 0);
}

TEST(City, TrainsThroughEveryTierAndReportsAFullDisk) {
  const TempFolder folder, spill;
  run_json({"synth", "city", "-o", folder / "city", "--area", "25", "--views", "100", "--width", "64",
            "--height", "36"});
  const Arguments unlimited{
      "train", folder / "city", "-o",   folder / "city.mscene", "--device",  "cpu", "--steps",
      "120",   "--max-splats",  "500k", "--spill-folder",       spill.path()};
  const Arguments arguments = with_least(with_least(unlimited, "--device-memory"), "--host-memory");
  const json result = run_json(arguments);
  EXPECT_LT(result.at("hit_rate"), 1);
  for (const char* key : {"paged_in_bytes", "paged_out_bytes", "disk_read_bytes", "disk_page_bytes"}) {
    EXPECT_GT(result.at(key), 0) << key;
  }
  const FullDisk full(1 << 20);
  EXPECT_THAT(run(arguments), Exits(1, spill.path().string()));
  EXPECT_EQ(count_files(spill), 0);
}

TEST(LeastBudget, WorksThoughTheDefaultCapGrowsWithIt) {
  const TempFolder folder;
  run_json(
      {"synth", "object", "-o", folder / "capture", "--views", "16", "--width", "640", "--height", "480"});
  const Arguments train{"train", folder / "capture", "-o", folder / "a.mscene", "--steps",
                        "1",     "--device",         "cpu"};
  const int least = named_budget(run(with(train, {"--host-memory", "1"})));
  ASSERT_GT(least, 0);
  EXPECT_EQ(run(with(train, {"--host-memory", mebibytes(least)})).status, 0);
}

}  // namespace
}  // namespace msp::test
