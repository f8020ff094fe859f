#include "core/stage.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <optional>
#include <thread>

#include "core/parallel.h"
#include "support/errors.h"

namespace msp::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

template <class Body>
Recording record(const Body& body, std::size_t max_events = 1000) {
  Recording recording{max_events};
  start_recording(recording);
  body();
  stop_recording();
  return recording;
}

std::vector<std::string> names(const Recording& recording) {
  std::vector<std::string> all;
  all.reserve(recording.events.size());
  for (const StageEvent& event : recording.events) all.emplace_back(event.name);
  return all;
}

void piece() { const Stage stage("piece", Stage::Kind::piece); }

TEST(Stage, LiesWithinTheOneAroundItAndLastsAsLongAsItsWork) {
  const Recording recording = record([] {
    const Stage outer("outer");
    in_stage("inner", [] { std::this_thread::sleep_for(2ms); });
  });
  ASSERT_THAT(names(recording), ElementsAre("outer", "inner"));
  const StageEvent &outer = recording.events[0], &inner = recording.events[1];
  EXPECT_LE(outer.begin, inner.begin);
  EXPECT_GE(inner.end - inner.begin, 2ms);
  EXPECT_LE(inner.end, outer.end);
}

TEST(Stage, NamesItsThreadAsTheSystemDoes) {
  pid_t other = 0;
  const Recording recording = record([&] {
    const Stage here("here");
    std::thread([&] { other = in_stage("there", gettid); }).join();
  });
  ASSERT_THAT(names(recording), ElementsAre("here", "there"));
  EXPECT_EQ(recording.events[0].thread, gettid());
  EXPECT_EQ(recording.events[1].thread, other);
}

TEST(Stage, ThatOutlivesARecordingEndsWithItAndLeavesTheNextAlone) {
  std::optional<Stage> stage;
  const auto before = std::chrono::steady_clock::now();
  const Recording first = record([&] { stage.emplace("long"); });
  ASSERT_THAT(names(first), ElementsAre("long"));
  EXPECT_LE(first.events[0].end, std::chrono::steady_clock::now() - before);

  const Recording second = record([&] {
    in_stage("earlier", [] {});
    in_stage("later", [&] { stage.reset(); });
  });
  ASSERT_THAT(names(second), ElementsAre("earlier", "later"));
  EXPECT_LE(second.events[0].end, second.events[1].begin);
}

TEST(Stage, PastTheLimitIsCountedAndThoseBeforeItStillEnd) {
  const Recording recording = record(
      [] {
        in_stage("outer", [] {
          for (int i = 0; i < 5; ++i) in_stage("inner", [] {});
        });
      },
      3);
  EXPECT_THAT(names(recording), ElementsAre("outer", "inner", "inner"));
  EXPECT_EQ(recording.dropped, 3);
  EXPECT_GE(recording.events[0].end, recording.events[2].end);
}

TEST(Stage, PiecesThatFollowCloselyAreJoined) {
  // The system may put the thread aside between any two, but not between most.
  const Recording recording = record([] {
    for (int i = 0; i < 1000; ++i) piece();
  });
  EXPECT_LT(recording.events.size(), 500);
}

TEST(Stage, PiecesAreNotJoinedAcrossAPauseOrTheEdgeOfAnotherStage) {
  const Recording recording = record([] {
    piece();
    std::this_thread::sleep_for(1ms);
    piece();
    in_stage("whole", piece);
    piece();
  });
  EXPECT_THAT(names(recording), ElementsAre("piece", "piece", "whole", "piece", "piece"));
}

TEST(Stage, RecordingsStartAndStopWhileOtherThreadsWork) {
  std::atomic<std::uint64_t> loops = 0;
  const std::jthread worker([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++loops) for_each_index("loop", 64, [](std::size_t) {});
  });
  for (int round = 0; round < 50; ++round) {
    const Recording recording = record([&] {
      for (const std::uint64_t enough = loops + 2; loops < enough;) std::this_thread::yield();
    });
    ASSERT_FALSE(recording.events.empty());
    for (const StageEvent& event : recording.events) ASSERT_LE(event.begin, event.end);
  }
}

TEST(Stage, ASecondRecordingIsRefusedAndTheFirstGoesOn) {
  const Recording recording = record([] {
    Recording second{10};
    EXPECT_TRUE(fails_with(Status::argument, "another trace", [&] { start_recording(second); }));
    in_stage("after", [] {});
  });
  EXPECT_THAT(names(recording), ElementsAre("after"));
}

}  // namespace
}  // namespace msp::test
