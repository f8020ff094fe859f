#include <cstdlib>
#include <map>
#include <sstream>

#include "tool.h"

namespace msp::test {
namespace {

using nlohmann::json;

class TraceOption : public WithCapture {
 protected:
  std::vector<json> events() const {
    auto all = json::parse(read_bytes(trace_)).at("traceEvents").get<std::vector<json>>();
    std::erase_if(all, [](const json& event) { return event.at("ph") != "X"; });
    return all;
  }

  std::map<std::string, int> counts() const {
    std::map<std::string, int> by_name;
    for (const json& event : events()) ++by_name[event.at("name")];
    return by_name;
  }

  const std::string trace_ = path("zeitleiste für heute.json");
};

TEST_F(TraceOption, ShowsEveryStageOfEveryStepAndChangesNoResult) {
  run_json(train({"--steps", "60"}));
  const std::string untraced = read_bytes(scene_);
  run_json(train({"--steps", "60", "--trace", trace_}));
  EXPECT_TRUE(read_bytes(scene_) == untraced);

  std::map<std::string, int> seen = counts();
  for (const char* stage : {"step", "project", "bin", "blend", "compare", "blend backward", "update"}) {
    EXPECT_EQ(seen[stage], 60) << stage;
  }
  EXPECT_EQ(seen["decoding a photo"], 8);
  for (const char* stage : {"seeding", "maintenance", "blend_tile", "saving"})
    EXPECT_GT(seen[stage], 0) << stage;
}

TEST_F(TraceOption, ShowsAGpusKernelsAndCopiesAfterTheStepsThatAskedForThem) {
  if (run_json({"devices"}).at("devices").size() == 1) GTEST_SKIP() << "needs a GPU";
  const Outcome outcome =
      run({"train", capture_, "-o", scene_, "--device", "cuda", "--steps", "60", "--trace", trace_});
  EXPECT_THAT(outcome.err, testing::HasSubstr("the GPU was idle for"));
  const json host = events().front().at("pid");
  std::map<std::string, std::vector<std::int64_t>> on_host, on_gpu;
  for (const json& event : events())
    (event.at("pid") == host ? on_host : on_gpu)[event.at("name")].push_back(event.at("ts"));
  for (const char* stage :
       {"view", "project", "bin", "sort", "blend", "compare", "blend backward", "update"}) {
    ASSERT_EQ(on_gpu[stage].size(), 60) << stage;
  }
  for (const char* stage : {"pages", "survey", "arrange", "refill"})
    EXPECT_FALSE(on_gpu[stage].empty()) << stage;
  for (std::size_t step = 0; step < 60; ++step) EXPECT_GT(on_gpu["update"][step], on_host["step"].at(step));
}

// Perfetto drops an event that straddles the end of another on its thread.
TEST_F(TraceOption, NestsTheEventsOfEachThread) {
  run_json(train({"--steps", "30", "--trace", trace_}));
  std::map<int, std::vector<std::int64_t>> open_ends;
  for (const json& event : events()) {
    const std::int64_t begin = event.at("ts"), end = begin + event.at("dur").get<std::int64_t>();
    std::vector<std::int64_t>& ends = open_ends[event.at("tid")];
    while (!ends.empty() && ends.back() <= begin) ends.pop_back();
    ASSERT_TRUE(begin <= end && (ends.empty() || end <= ends.back())) << event;
    ends.push_back(end);
  }
  EXPECT_FALSE(open_ends.empty());
}

TEST_F(TraceOption, IsWrittenWhenTheCommandFails) {
  EXPECT_THAT(run({"info", path("absent"), "--trace", trace_}), Exits(1, "absent"));
  EXPECT_TRUE(events().empty());
}

TEST_F(TraceOption, ThatCannotBeWrittenIsRefusedBeforeAnyWork) {
  EXPECT_THAT(run(train({"--trace", path("absent/trace.json")})), Exits(1, "its folder does not exist"));
  EXPECT_THAT(run(train({"--trace", scene_})), Exits(2, "must end in .json"));
  EXPECT_FALSE(std::filesystem::exists(scene_));
}

TEST_F(TraceOption, IsNotNeededForAProfilerToSeeTheStages) {
#ifdef MSP_NVTX_LISTENER
  setenv("NVTX_INJECTION64_PATH", MSP_NVTX_LISTENER, 1);
  const Outcome outcome = run(train({"--steps", "3"}));
  unsetenv("NVTX_INJECTION64_PATH");
  std::map<std::string, int> lines;
  int pushes = 0;
  std::istringstream text(outcome.err);
  for (std::string line; std::getline(text, line); ++lines[line])
    pushes += int(line.starts_with("nvtx push"));
  EXPECT_EQ(lines["nvtx domain Metrosplat"], 1);
  EXPECT_EQ(lines["nvtx push blend backward"], 3);
  EXPECT_EQ(lines["nvtx pop"], pushes);
#else
  GTEST_SKIP() << "NVTX comes with the CUDA Toolkit, which this build lacks";
#endif
}

}  // namespace
}  // namespace msp::test
