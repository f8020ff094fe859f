// What training achieves.
#include <algorithm>

#include "train/toy.h"

namespace msp::test {
namespace {

// Decibels: far above the seeds, and below what any sound recipe reaches on the toy.
constexpr double kGoodPsnr = 25;

using Fitting = ToyTraining;
MSP_ON_EVERY_DEVICE(Fitting);

TEST_P(Fitting, QualityRisesOnHeldOutPhotosInBothModes) {
  for (const bool antialiased : {false, true}) {
    options_.antialiased = antialiased;
    const auto trainer = start();
    const double at_start = held_out_psnr(*trainer, capture_);
    trainer->run(40, Monitor());
    const float early_loss = trainer->status().loss;
    trainer->run(UINT64_MAX, Monitor());
    EXPECT_EQ(trainer->status().step, options_.steps);
    EXPECT_EQ(trainer->appearance().antialiased, antialiased);
    EXPECT_LT(trainer->status().loss, early_loss / 2);
    EXPECT_GT(held_out_psnr(*trainer, capture_), std::max(kGoodPsnr, at_start + 5)) << "from " << at_start;
  }
}

TEST_P(Fitting, TheModelGrowsButNeverPastTheCap) {
  options_.max_splats = 300;
  const auto trainer = start();
  const std::uint64_t seeded = trainer->status().splats;
  std::uint64_t most = 0;
  trainer->run(UINT64_MAX, Monitor(nullptr, [&](const char*, std::uint64_t, std::uint64_t) {
                 most = std::max(most, trainer->status().splats);
                 return true;
               }));
  EXPECT_GT(trainer->status().splats, seeded);
  EXPECT_LE(most, 300U);
  EXPECT_EQ(trainer->snapshot(WithOptimiser::no)->summary().splats, trainer->status().splats);
}

TEST_P(Fitting, TheCapHoldsFromTheStartWithMorePointsThanThat) {
  Random random(1);
  while (capture_.points.size() < 1000) {
    capture_.points.push_back({{random.in({-1, 1}), random.in({-1, 1}), random.in({-1, 1})}});
  }
  for (const std::uint64_t cap : {100, 1}) {
    options_.max_splats = cap;
    const auto trainer = start();
    EXPECT_GT(trainer->status().splats, 0U);
    for (int round = 0; round < 8; ++round) {
      ASSERT_LE(trainer->status().splats, cap) << "at step " << trainer->status().step;
      trainer->run(50, Monitor());
    }
  }
}

TEST_P(Fitting, UnitsAndDistanceFromTheOriginDoNotMatter) {
  const double plain = held_out_psnr(*train(), capture_);
  for (const auto& [scale, shift] : {std::pair{0.001, Vec3d{}}, {1000, {}}, {1, {500000, 5000000, 300}}}) {
    SCOPED_TRACE(testing::Message() << "scale " << scale << ", shift " << shift.y);
    capture_ = transformed(toy_capture(), scale, shift);
    const auto trainer = train();
    EXPECT_NEAR(held_out_psnr(*trainer, capture_), plain, 1.5);
    // The model lies in the input's frame and units.
    const Box centres = trainer->snapshot(WithOptimiser::no)->summary().centres;
    EXPECT_LT(length(centres.centre() - shift), 2 * scale);
    EXPECT_NEAR(max_element(centres.size()) / scale, 3, 2);
  }
}

TEST_P(Fitting, TheSnapshotDrawsInTheReferenceAsItDoesInTheTrainer) {
  options_.sh_degree = 2;
  options_.background = Vec3f{0.25F, 0, 0.125F};
  const auto trainer = train();
  const auto scene = trainer->snapshot(WithOptimiser::no);
  ASSERT_EQ(scene->summary().tiles, 1U);
  const Splats splats = splats_of(scene->read_tile(0, WithOptimiser::no));
  for (const reference::Splat& splat : splats) {
    ASSERT_EQ(std::count(splat.begin() + row::count(2), splat.end(), 0.0), row::count(3) - row::count(2));
  }
  reference::View view = oblique_view(30, 30);
  view.sh_degree = 2;
  view.background = {0.25, 0, 0.125};
  view.near_plane = scene->summary().appearance.near_plane;
  std::vector<float> colour(3 * 30 * 30);
  trainer->render(camera_of(view), scene->summary().appearance, {.colour = colour.data()});
  const reference::Picture picture = reference::render(splats, view);
  for (std::size_t i = 0; i < colour.size(); ++i)
    ASSERT_NEAR(colour[i], picture.pixels[i / 3].colour[i % 3], 0.02) << i;
}

TEST_P(Fitting, ACaptureWithNoPointsTrains) {
  capture_.points.clear();
  const double at_start = held_out_psnr(*start(), capture_);
  EXPECT_GT(held_out_psnr(*train(), capture_), at_start + 5) << "from " << at_start;
}

TEST_P(Fitting, DegenerateCapturesTrainToFiniteValues) {
  options_.steps = 200;
  options_.holdout = 0;
  Capture one_photo = capture_, one_point = capture_, equal_points = capture_, nothing_known = capture_;
  one_photo.photos.resize(1);
  one_point.points.resize(1);
  std::ranges::fill(equal_points.points, capture_.points[0]);
  nothing_known.photos.resize(1);
  nothing_known.points.clear();
  for (const Capture& capture : {one_photo, one_point, equal_points, nothing_known}) {
    SCOPED_TRACE(testing::Message() << capture.photos.size() << " photos, " << capture.points.size()
                                    << " points");
    capture_ = capture;
    const auto trainer = start();
    const double at_start = held_out_psnr(*trainer, capture_);
    trainer->run(UINT64_MAX, Monitor());
    EXPECT_TRUE(std::ranges::all_of(state_of(*trainer), [](double value) { return std::isfinite(value); }));
    EXPECT_GT(held_out_psnr(*trainer, capture_), at_start);
  }
}

}  // namespace
}  // namespace msp::test
