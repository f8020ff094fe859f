#include "scene/in_order.h"

#include <atomic>
#include <numeric>
#include <thread>

#include "support/errors.h"

namespace msp::test {
namespace {

TEST(InOrder, ConsumesEveryResultInOrderAndKeepsFewWaiting) {
  for (const std::uint64_t count : {0, 1, 1000}) {
    std::atomic<std::uint64_t> started = 0;
    std::vector<std::uint64_t> consumed, expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    const auto produce = [&](std::uint64_t index) {
      ++started;
      return index;
    };
    const auto consume = [&](std::uint64_t index) {
      consumed.push_back(index);
      EXPECT_LE(started, consumed.size() + 2);
    };
    process_in_order(count, "testing", {}, produce, consume, 2);
    EXPECT_EQ(consumed, expected);
  }
}

TEST(InOrder, ReportsTheEarliestFailureAfterConsumingAllBeforeIt) {
  std::uint64_t consumed = 0;
  const auto produce = [](std::uint64_t index) {
    if (index >= 50) fail(Status::corrupt, "item {}", index);
    return index;
  };
  EXPECT_TRUE(fails_with(Status::corrupt, "item 50", [&] {
    process_in_order(100, "testing", {}, produce, [&](std::uint64_t) { ++consumed; });
  }));
  EXPECT_EQ(consumed, 50);
}

TEST(InOrder, FailuresOnSeveralThreadsAtOnceGiveOneError) {
  const auto produce = [](std::uint64_t index) -> int { fail(Status::corrupt, "part {} fails", index); };
  for (int round = 0; round < 2000; ++round) {
    ASSERT_TRUE(fails_with(Status::corrupt, "part 0 fails",
                           [&] { process_in_order(8, "stage", Monitor(), produce, [](int) {}); }));
  }
}

TEST(InOrder, ALoopInAJobThatIsAbandonedStillDoesAllItsWork) {
  std::atomic<int> started = 0, whole = 0;
  const auto produce = [&](std::uint64_t index) {
    if (index == 0) return 0;
    ++started;
    std::atomic<int> done = 0;
    for_each_index("nested", 200, [&](std::size_t) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      ++done;
    });
    return whole += int(done == 200);
  };
  const auto refuse = [](int) {
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
    fail(Status::io, "the disk is full");
  };
  EXPECT_TRUE(fails_with(Status::io, "full", [&] { process_in_order(8, "stage", {}, produce, refuse); }));
  EXPECT_EQ(whole, started);
}

}  // namespace
}  // namespace msp::test
