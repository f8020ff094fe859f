#include "scene/in_order.h"

#include <atomic>
#include <numeric>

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

}  // namespace
}  // namespace msp::test
