#include "fixtures.h"
#include "support/full_disk.h"

namespace metrosplat::test {
namespace {

using msp::test::count_files;
using msp::test::read_bytes;
using msp::test::write_bytes;

class Tracing : public testing::Test {
 protected:
  void work() { tiny_capture(context_, captures_ / std::to_string(count_files(captures_))); }
  msp_status start(const std::string& path, const msp_trace_options& options = MSP_TRACE_OPTIONS_INIT) {
    return status_of([&] { const Trace trace(path, options); });
  }

  Context context_;
  TempFolder folder_, captures_;
  const std::string file_ = folder_ / "trace.json";
};

TEST_F(Tracing, CountsTheEventsInItsFile) {
  Trace trace(file_);
  work();
  const msp_trace_info info = trace.finish();
  EXPECT_GT(info.events, 0);
  EXPECT_EQ(info.dropped_events, 0);
  EXPECT_EQ(std::ranges::count(read_bytes(file_), 'X'), info.events);
}

TEST_F(Tracing, DropsWhatIsPastItsLimit) {
  msp_trace_options options = MSP_TRACE_OPTIONS_INIT;
  options.max_events = 2;
  Trace trace(file_, options);
  work();
  const msp_trace_info info = trace.finish();
  EXPECT_EQ(info.events, 2);
  EXPECT_GT(info.dropped_events, 0);
  for (const int wrong : {0, -1, MSP_MAX_TRACE_EVENTS + 1}) {
    options.max_events = wrong;
    EXPECT_THAT(start(file_, options), IsRefused("max_events"));
  }
}

TEST_F(Tracing, ReleasedUnfinishedWritesNothingAndMakesWayForTheNext) {
  write_bytes(file_, "earlier");
  {
    const Trace trace(file_);
    work();
    EXPECT_THAT(start(folder_ / "second.json"), IsRefused("another trace"));
  }
  EXPECT_EQ(read_bytes(file_), "earlier");
  EXPECT_EQ(count_files(folder_), 1);
  EXPECT_EQ(Trace(file_).finish().events, 0);
}

TEST_F(Tracing, FinishesOnceAndThenLeavesTheNextAlone) {
  auto first = std::make_unique<Trace>(file_);
  EXPECT_THAT(msp_trace_finish(first->get(), nullptr), IsRefused("info is NULL"));
  first->finish();
  Trace second(folder_ / "second.JSON");
  EXPECT_THAT(status_of([&] { first->finish(); }), IsRefused("ended already"));
  first.reset();
  work();
  EXPECT_GT(second.finish().events, 0);
}

TEST_F(Tracing, RefusesAFileThatItCannotOrShouldNotWrite) {
  EXPECT_THAT(start(folder_ / "absent" / "trace.json"), FailsWith(MSP_ERROR_IO, "folder does not exist"));
  EXPECT_THAT(start(folder_ / "scene.mscene"), IsRefused("scene.mscene: the name of a trace must end in"));
  EXPECT_EQ(count_files(folder_), 0);
}

TEST_F(Tracing, OnAFullDiskKeepsTheEarlierFileAndEnds) {
  write_bytes(file_, "earlier");
  Trace trace(file_);
  work();
  {
    const msp::test::FullDisk full(10);
    EXPECT_THAT(status_of([&] { trace.finish(); }), FailsWith(MSP_ERROR_IO, "trace.json"));
  }
  EXPECT_EQ(read_bytes(file_), "earlier");
  EXPECT_EQ(start(file_), MSP_OK);
}

}  // namespace
}  // namespace metrosplat::test
