// Where the first splats go, and what the sparse points say of empty space.
#include "train/seeding.h"

#include <algorithm>

#include "train/backdrop.h"
#include "train/outlook.h"
#include "train/toy.h"

namespace msp::test {
namespace {

constexpr std::uint32_t kSide = 200;
constexpr double kWallDepth = 5;

// One camera at the origin, looking along +z at a wall. Only the left quarter of its photo has points.
class Seeding : public testing::Test {
 protected:
  Seeding() {
    for (int v = 2; v < int(kSide); v += 5) {
      for (int u = 2; u < int(kSide) / 4; u += 5) {
        points_.push_back({Vec3d{(u - 100.0) / 200, (v - 100.0) / 200, 1} * kWallDepth});
      }
    }
  }

  static Image photo_of(Rgba8 even_columns, Rgba8 odd_columns) {
    Image photo{kSide, kSide, std::vector(kSide * kSide, even_columns)};
    for (std::size_t i = 1; i < photo.pixels.size(); i += 2) photo.pixels[i] = odd_columns;
    return photo;
  }

  // The depths of the seeds in the right half of the photo.
  std::vector<double> guessed_depths(const Image& photo, const Vec3f& background = {}) {
    const PointIndex index(points_);
    Seeder seeder(index, run_, background);
    seeder.look_at(0, photo);
    std::vector<double> depths;
    for (const Page& page : seeder.make_seeds().read(0)) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
        if (const Vec3d at = page.splat(lane).position; at.x > 0) depths.push_back(at.z);
      }
    }
    return depths;
  }

  std::vector<SeedPoint> points_;
  TrainingRecord run_{.max_splats = 10000, .views = {{"wall", {{kSide, kSide}, Lens{200, 200, 100, 100}}}}};
  const Image striped_ = photo_of({200, 200, 200}, {50, 50, 50});
};

TEST_F(Seeding, TexturedGapsAreSeededAtTheDepthOfTheNearestPoints) {
  const std::vector<double> depths = guessed_depths(striped_);
  EXPECT_GT(depths.size(), 50U);
  for (const double depth : depths) EXPECT_NEAR(depth, kWallDepth, 1e-4);
}

TEST_F(Seeding, OpenFeaturelessGapsAreSeededFarBehindThePoints) {
  const std::vector<double> depths = guessed_depths(photo_of({150, 190, 240}, {150, 191, 240}));
  EXPECT_GT(depths.size(), 50U);
  for (const double depth : depths) EXPECT_GT(depth, 3 * kWallDepth);
}

TEST_F(Seeding, NothingIsSeededWhereThePhotoShowsTheBackground) {
  EXPECT_TRUE(guessed_depths(photo_of({0, 0, 0}, {1, 2, 1})).empty());
  EXPECT_TRUE(guessed_depths(photo_of({255, 255, 255}, {254, 255, 254}), {1, 1, 1}).empty());
  EXPECT_TRUE(guessed_depths(photo_of({0, 0, 0, 0}, {0, 0, 0, 0}), {1, 0, 1}).empty());
}

TEST_F(Seeding, UnderASmallCapGuessesDoNotCrowdOutRealPoints) {
  run_.max_splats = 200;
  const std::size_t guesses = guessed_depths(striped_).size();
  EXPECT_GT(guesses, 0U);
  EXPECT_LE(guesses, 25U);
}

TEST_F(Seeding, OnlyOpaquePixelsOfTheBackgroundsColourCountAsPainted) {
  EXPECT_TRUE(has_painted_background(photo_of({0, 0, 0}, {90, 90, 90}), {}));
  EXPECT_FALSE(has_painted_background(photo_of({0, 0, 0, 0}, {90, 90, 90}), {}));
  EXPECT_FALSE(has_painted_background(striped_, {}));
}

TEST_F(Seeding, ClearSpaceEndsBeforeThePointsDespiteAnOutlierAndIsNoneWithoutThem) {
  points_.push_back({{0, 0, 0.1}});
  const float clear = outlook_of(PointIndex(points_), run_.views).clear_depths.at(0);
  EXPECT_GT(clear, kWallDepth / 2);
  EXPECT_LT(clear, kWallDepth);
  EXPECT_EQ(outlook_of(PointIndex({}), run_.views).clear_depths.at(0), 0);
}

TEST_F(Seeding, TheOutlookFindsWhatAViewHoldsOfAWideWall) {
  points_.clear();
  Random random(2);
  while (points_.size() < 400'000) points_.push_back({{random.in({-5, 5}), random.in({-5, 5}), kWallDepth}});
  const Outlook outlook = outlook_of(PointIndex(points_), run_.views);
  EXPECT_NEAR(outlook.share_in_view, 0.25, 0.005);
  EXPECT_NEAR(length(outlook.subjects.at(0) - Vec3d{0, 0, kWallDepth}), 0, 1e-9);
}

}  // namespace
}  // namespace msp::test
