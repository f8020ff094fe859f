// The pipeline's replays, against a back end that only keeps count. They need no GPU.
#include "backend/pipeline.h"

#include <gtest/gtest.h>

#include <deque>
#include <numeric>
#include <set>

#include "backend/rig.h"
#include "support/errors.h"

namespace msp::test {
namespace {

// A pass is known by its share of SSIM. The one numbered `large` overflows once, and the `crowded` ones until
// they are halved.
struct CountingBackend final : Backend {
  std::optional<int> large;
  std::set<int> crowded;
  bool can_grow = true;
  int current = 0;
  std::size_t submitted = 0;
  std::deque<int> in_flight;
  std::vector<int> applied;

  void apply(const Effects& /*effects*/) override {}
  void retouch(const RetouchPlan& /*plan*/) override {}
  void compare(float ssim_share) override { current = int(ssim_share); }
  std::unique_ptr<ShareStages> make_share_stages(const Wire&) override { return nullptr; }
  void reserve(std::span<const View* const>) override {}
  void take_records(const View&, const Wire&) override {}
  void give_gradients(const Wire&) override {}
  void* stream_handle() override { return nullptr; }
  void submit() override {
    in_flight.push_back(current);
    ++submitted;
  }
  PassResult retire() override {
    if (crowded.erase(in_flight.at(0)) > 0) {
      in_flight.clear();
      return {PassResult::Outcome::too_many_hits};
    }
    if (in_flight.at(0) == large) {
      large.reset();
      in_flight.clear();
      if (!can_grow) fail(Status::memory, "no room");
      return {PassResult::Outcome::outgrew_buffer};
    }
    applied.push_back(in_flight.front());
    in_flight.pop_front();
    return {};
  }

  std::byte* allocate(Tier, std::size_t) override { return nullptr; }
  void move_pages(Tier, std::span<const PageCopy>) override {}
  std::uint64_t finished_moves() override { return 0; }
  void await_moves() override {}
  void read_page(const PageCopy&) const override {}
  void measure(Traffic&) const override {}
  void survey(std::span<const RegionPages>, const Pruning&, std::span<std::vector<float>>) override {}
  void regrow(std::span<const Regrowth>, const Pruning&, const Halving&) override {}
  void project(const View&) override {}
  void bin() override {}
  void blend(Blending) override {}
  void blend_backward() override {}
  void update(const UpdateRates&) override {}
  void read_frame(const Frame&) override {}
};

class Passes : public testing::Test {
 protected:
  void train(int number) { pipeline_.train({.camera = {.size = {16, 16}}, .ssim_share = float(number)}); }

  CountingBackend backend_;
  PageCache cache_{backend_, roomy(Purpose::training), {}, {}, Monitor()};
  Pipeline pipeline_{backend_, cache_, roomy(Purpose::training)};
};

TEST_F(Passes, EachAppliesOnceAndInOrderWhicheverOverflows) {
  std::vector<int> steps(3 * kMaxPassesInFlight);
  std::iota(steps.begin(), steps.end(), 0);
  for (const int large : steps) {
    backend_.large = large;
    backend_.applied.clear();
    for (const int number : steps) {
      train(number);
      ASSERT_LE(backend_.in_flight.size(), kMaxPassesInFlight);
    }
    pipeline_.drain();
    ASSERT_EQ(backend_.applied, steps) << large;
  }
}

TEST_F(Passes, FewAreDroppedHoweverOftenViewsAreSplit) {
  constexpr int kSteps = 1000;
  for (const int period : {1, 3, 10, 30, 100}) {
    SCOPED_TRACE(period);
    std::vector<int> windows;
    for (int number = 0; number < kSteps; ++number) {
      if (number % period == 0) backend_.crowded.insert(number);
      windows.insert(windows.end(), number % period == 0 ? 2 : 1, number);
    }
    const std::size_t splits = backend_.crowded.size();
    backend_.applied.clear();
    backend_.submitted = 0;
    for (int number = 0; number < kSteps; ++number) train(number);
    pipeline_.drain();
    EXPECT_EQ(backend_.applied, windows);
    EXPECT_LE(backend_.submitted - windows.size(), kMaxPassesInFlight + 2 * splits + windows.size() / 8);
  }
}

TEST_F(Passes, RunAsFarAheadAsBeforeOnceViewsFitAgain) {
  backend_.crowded = {0};
  for (int number = 0; number < 200; ++number) train(number);
  EXPECT_EQ(backend_.in_flight.size(), kMaxPassesInFlight - 1);
}

TEST_F(Passes, AFailureToGrowLosesOnlyThoseInFlight) {
  backend_.large = 1;
  backend_.can_grow = false;
  for (const int number : {0, 1, 2}) train(number);
  EXPECT_TRUE(fails_with(Status::memory, "no room", [&] { pipeline_.drain(); }));
  pipeline_.drain();
  train(3);
  pipeline_.drain();
  EXPECT_EQ(backend_.applied, (std::vector<int>{0, 3}));
}

}  // namespace
}  // namespace msp::test
