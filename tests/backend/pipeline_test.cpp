// The pipeline's replays, against a back end that only keeps count. They need no GPU.
#include "backend/pipeline.h"

#include <gtest/gtest.h>

#include <deque>
#include <numeric>

#include "scene/page_store.h"
#include "support/errors.h"

namespace msp::test {
namespace {

// A pass is known by its photo. That of `large_photo` overflows once.
struct CountingBackend final : Backend {
  std::optional<PhotoId> large_photo;
  bool can_grow = true;
  PhotoId current = 0;
  std::deque<PhotoId> in_flight;
  std::vector<PhotoId> applied;

  void compare(PhotoId photo, float) override { current = photo; }
  void submit() override { in_flight.push_back(current); }
  std::optional<float> retire() override {
    if (in_flight.at(0) == large_photo) {
      large_photo.reset();
      in_flight.clear();
      if (!can_grow) fail(Status::memory, "no room");
      return std::nullopt;
    }
    applied.push_back(in_flight.front());
    in_flight.pop_front();
    return 0.0F;
  }

  void reserve(std::uint32_t) override {}
  void write_page(Slot, const Page&) override {}
  void read_page(Slot, Page&) override {}
  std::span<const SurveyRows> survey(std::span<const Slot>) override { return {}; }
  void rebuild(std::span<const PagePlan>, const SplitShape&) override {}
  PhotoId add_photo(Image) override { return 0; }
  std::uint64_t peak_device_bytes() const override { return 0; }
  void project(const View&) override {}
  void bin() override {}
  void blend(Purpose) override {}
  void blend_backward() override {}
  void update(const UpdateRates&) override {}
  void read_frame(const Frame&) override {}
};

class Passes : public testing::Test {
 protected:
  CountingBackend backend_;
  PageCache cache_{backend_, PageStore({}, {}), WithOptimiser::no, Monitor()};
  Pipeline pipeline_{backend_, cache_};
};

TEST_F(Passes, EachAppliesOnceAndInOrderWhicheverOverflows) {
  std::vector<PhotoId> steps(3 * kMaxPassesInFlight);
  std::iota(steps.begin(), steps.end(), 0);
  for (const PhotoId large : steps) {
    backend_.large_photo = large;
    backend_.applied.clear();
    for (const PhotoId photo : steps) {
      pipeline_.train({.photo = photo});
      ASSERT_LE(backend_.in_flight.size(), kMaxPassesInFlight);
    }
    pipeline_.drain();
    ASSERT_EQ(backend_.applied, steps) << large;
  }
}

TEST_F(Passes, AFailureToGrowLosesOnlyThoseInFlight) {
  backend_.large_photo = 1;
  backend_.can_grow = false;
  for (const PhotoId photo : {0, 1, 2}) pipeline_.train({.photo = photo});
  EXPECT_TRUE(fails_with(Status::memory, "no room", [&] { pipeline_.drain(); }));
  pipeline_.drain();
  pipeline_.train({.photo = 3});
  pipeline_.drain();
  EXPECT_EQ(backend_.applied, (std::vector<PhotoId>{0, 3}));
}

}  // namespace
}  // namespace msp::test
