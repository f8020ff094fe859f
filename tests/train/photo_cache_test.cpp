#include "train/photo_cache.h"

#include <gtest/gtest.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <latch>

#include "support/errors.h"

namespace msp::test {
namespace {

// Each photo is flat, and its colour is its number.
class PhotoCaching : public testing::Test {
 protected:
  std::unique_ptr<PhotoCache> cache_of(std::uint32_t count, ImageSize size, std::uint64_t budget) {
    std::vector<Photo> photos;
    views_.clear();
    for (std::uint32_t view = 0; view < count; ++view) {
      views_.push_back(view);
      const auto decode = [this, view, size] {
        ++decodings_;
        if (view == lost_) fail(Status::io, "the photo has gone");
        const Rgba8 colour{std::uint8_t(view), std::uint8_t(view >> 8), 0};
        return Image{size.width, size.height, std::vector(std::size_t{size.width} * size.height, colour)};
      };
      photos.push_back({"photo", {size, Lens{1, 1, 0, 0}}, std::function<Image()>(decode)});
    }
    return std::make_unique<PhotoCache>(photos, 1, Capacity{.photo_bytes = budget, .photos_ahead = 4});
  }

  // Returns what it took, without keeping any alive.
  static std::vector<std::weak_ptr<const Image>> take_epoch(PhotoCache& cache, std::uint32_t count,
                                                            int level) {
    std::vector<PhotoLevel> order(count);
    for (std::uint32_t step = 0; step < count; ++step) order[step] = {step * 7 % count, level};
    std::vector<std::weak_ptr<const Image>> taken;
    for (std::span<const PhotoLevel> rest = order; !rest.empty(); rest = rest.subspan(1)) {
      const PhotoCache::Pixels image = cache.take(rest.first(std::min(rest.size(), cache.look_ahead())));
      EXPECT_EQ(image->pixels.back().r + 256U * image->pixels.back().g, rest.front().view);
      taken.push_back(image);
    }
    return taken;
  }

  void check_all(PhotoCache& cache, int level) const {
    cache.check(views_, level, [](std::size_t, const Image&) {}, Monitor());
  }

  std::vector<std::uint32_t> views_;
  std::atomic<std::uint32_t> decodings_ = 0, lost_ = UINT32_MAX;
};

TEST_F(PhotoCaching, TenThousandPhotosStayWithinTheBudgetAndOnlyTheRestAreDecodedAgain) {
  constexpr std::uint32_t kPhotos = 10'000, kFitting = 1000, kBytes = 8 * 8 * 4;
  const auto cache = cache_of(kPhotos, {8, 8}, kFitting * kBytes + 5);
  check_all(*cache, 0);
  decodings_ = 0;
  const auto taken = take_epoch(*cache, kPhotos, 0);
  EXPECT_EQ(decodings_, kPhotos - kFitting);
  EXPECT_EQ(cache->kept_bytes(), kFitting * kBytes);
  // A decoder may not yet have let go of its last photo.
  EXPECT_LE(std::ranges::count_if(taken, [](const auto& image) { return !image.expired(); }),
            kFitting + cache->look_ahead() + tbb::this_task_arena::max_concurrency());
}

TEST_F(PhotoCaching, PhotosThatFitAreDecodedOnceForAllTheirLevels) {
  const auto cache = cache_of(5, {401, 200}, 1 << 30);
  check_all(*cache, 2);
  for (const auto& [level, width] : {std::pair(2, 101U), {1, 201}, {0, 401}}) {
    EXPECT_EQ(take_epoch(*cache, 5, level).front().lock()->width, width);
    EXPECT_EQ(camera_at_level({{401, 200}, Lens{}}, level).size.width, width);
  }
  EXPECT_EQ(decodings_, 5U);
  EXPECT_EQ(cache->kept_bytes(), 5U * 401 * 200 * 4);
}

TEST_F(PhotoCaching, CoarseLevelsMakeWayForFineOnes) {
  const auto cache = cache_of(5, {400, 200}, 5 * 400 * 200 * 4);
  check_all(*cache, 2);
  for (const int level : {2, 2, 1, 1, 0, 0}) take_epoch(*cache, 5, level);
  EXPECT_EQ(decodings_, 3 * 5U);
}

TEST_F(PhotoCaching, PhotosArriveAndTheCacheClosesWhileTheHostHoldsEveryWorker) {
  const int workers = tbb::this_task_arena::max_concurrency() - 1;
  std::latch held(workers), released(1);
  tbb::task_group hosts;
  for (int worker = 0; worker < workers; ++worker) {
    hosts.run([&] {
      held.count_down();
      released.wait();
    });
  }
  held.wait();
  EXPECT_EQ(take_epoch(*cache_of(5, {8, 8}, 0), 5, 0).size(), 5U);
  released.count_down();
  hosts.wait();
}

TEST_F(PhotoCaching, APhotoThatGoesMissingFailsItsStepAndCanBeTriedAgain) {
  const auto cache = cache_of(5, {8, 8}, 0);
  check_all(*cache, 0);
  lost_ = 2;
  EXPECT_TRUE(fails_with(Status::io, "has gone", [&] { take_epoch(*cache, 5, 0); }));
  lost_ = UINT32_MAX;
  EXPECT_EQ(take_epoch(*cache, 5, 0).size(), 5U);
}

}  // namespace
}  // namespace msp::test
