#include "core/trace.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "support/files.h"

namespace msp::test {
namespace {

using nlohmann::json;

class GpuWork : public testing::Test {
 protected:
  void record(GpuRow row, int begin_ms, int end_ms, int gpu = 0) const {
    const StageClock::time_point end = start_ + std::chrono::milliseconds(end_ms);
    std::this_thread::sleep_until(end);
    record_gpu_work("work", gpu, row, start_ + std::chrono::milliseconds(begin_ms), end);
  }

  std::vector<json> events(const char* phase) const {
    auto all = json::parse(read_bytes(file_)).at("traceEvents").get<std::vector<json>>();
    std::erase_if(all, [&](const json& event) { return event.at("ph") != phase; });
    return all;
  }

  TempFolder folder_;
  const std::string file_ = folder_ / "trace.json";
  Trace trace_{file_, 100};
  const StageClock::time_point start_ = StageClock::now();
};

TEST_F(GpuWork, IsIdleOnlyBetweenKernelsWhateverTheCopiesDo) {
  record(GpuRow::passes, 100, 130);
  record(GpuRow::passes, 180, 200);
  record(GpuRow::maintenance, 120, 150);
  record(GpuRow::maintenance, 185, 190);
  record(GpuRow::paging_in, 0, 220);
  const TraceSummary summary = trace_.finish();
  EXPECT_DOUBLE_EQ(summary.gpu_seconds, 0.1);
  EXPECT_DOUBLE_EQ(summary.gpu_idle_share, 0.3);
}

TEST_F(GpuWork, OfEachGpuIsAProcessThatIsNamedWithItsIdleShare) {
  record(GpuRow::passes, 0, 10);
  record(GpuRow::passes, 30, 40);
  record(GpuRow::passes, 0, 60, 3);
  EXPECT_DOUBLE_EQ(trace_.finish().gpu_idle_share, 0.2);
  std::map<int, std::string> processes;
  for (const json& event : events("M")) {
    if (event.at("name") == "process_name") processes[event.at("pid")] = event.at("args").at("name");
  }
  std::vector<std::string> owners;
  for (const json& event : events("X")) owners.push_back(processes.at(event.at("pid")));
  EXPECT_THAT(owners, testing::UnorderedElementsAre("cuda:0, idle for 50.0%", "cuda:0, idle for 50.0%",
                                                    "cuda:3, idle for 0.0%"));
}

TEST_F(GpuWork, NeverOverlapsOnARowAndNeverPrecedesTheTrace) {
  record(GpuRow::views, -60'000, 5);
  record(GpuRow::passes, 0, 11);
  record(GpuRow::passes, 10, 20);
  trace_.finish();
  const std::vector<json> all = events("X");
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[0].at("ts").get<int>() + all[0].at("dur").get<int>(), all[1].at("ts"));
}

TEST_F(GpuWork, ThatIsAbsentGivesZeros) {
  const Stage stage("on the host");
  const TraceSummary summary = trace_.finish();
  EXPECT_EQ(summary.gpu_seconds, 0);
  EXPECT_EQ(summary.gpu_idle_share, 0);
}

}  // namespace
}  // namespace msp::test
