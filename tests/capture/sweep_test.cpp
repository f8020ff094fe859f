#include "capture/driving/survey.h"
#include "drive_fixtures.h"

namespace msp::test {
namespace {

double worst_miss(const Sweep& sweep, const Lidar& lidar) {
  double worst = 0;
  for (const LidarPoint& point : sweep.read())
    worst = std::max(worst, miss_of_yard(in_world(point, sweep, lidar).position));
  return worst;
}

std::ptrdiff_t drops_among(const std::vector<LidarRay>& rays) {
  return std::ranges::count(rays, 0, &LidarRay::range);
}

TEST(Sweeps, InABendEachPointHasItsOwnPoseAndMotionIsNeverUndoneTwice) {
  for (const double period : {0.1, -0.1, 0.0}) {
    const TempFolder folder;
    Drive drive = bend_drive();
    drive.lidars[0].period = period;
    const Capture capture = open(write_drive(folder.path(), drive)).capture;
    Lidar lidar = capture.drive->lidars[0];
    EXPECT_LT(worst_miss(capture.sweeps[2], lidar), 1e-3) << period;
    lidar.period = period == 0 ? 0.1 : 0;
    EXPECT_GT(worst_miss(capture.sweeps[2], lidar), 0.3) << period;
  }
}

TEST(Sweeps, RaysPointAtTheirPointsInOrder) {
  const Lidar lidar = bend_drive().lidars[0];
  const std::vector<LidarPoint> points = sweep_of_yard(lidar, 0);
  const std::vector<LidarRay> rays = rays_of(points, lidar);
  ASSERT_EQ(rays.size(), points.size());
  const Camera camera = range_camera(lidar);
  for (std::size_t i = 0; i < rays.size(); ++i) {
    // Columns run clockwise from the rear, and the points anticlockwise from the front.
    const LidarPoint& point = points[i % 5 * 90 + (134 - i / 5) % 90];
    ASSERT_LT(length(lidar.eye + direction_of(camera, rays[i]) * double(rays[i].range) -
                     cast<double>(point.position)),
              1e-3);
    ASSERT_EQ(rays[i].intensity, point.intensity);
  }
}

TEST(Sweeps, MissingPointsOfKnownBeamsBecomeDropsOnlyWithinTheSpan) {
  Lidar lidar = bend_drive().lidars[0];
  std::vector<LidarPoint> points = sweep_of_yard(lidar, 0);
  const std::vector<LidarRay> whole = rays_of(points, lidar);
  points.erase(points.begin() + 360, points.end());          // The last beam,
  points.erase(points.begin() + 130, points.begin() + 140);  // ten about the rear
  points.erase(points.begin() + 3);                          // and one near the front.
  const std::vector<LidarRay> rays = rays_of(points, lidar);
  EXPECT_EQ(drops_among(rays), 101);
  EXPECT_TRUE(std::ranges::equal(
      rays, whole, [](LidarRay a, LidarRay b) { return std::hypot(a.u - b.u, a.v - b.v) < 0.01; }));

  lidar.least_azimuth = -(lidar.most_azimuth = 10 * lidar.azimuth_step);
  EXPECT_EQ(rays_of(points, lidar).size(), 100);
  EXPECT_EQ(drops_among(rays_of(points, lidar)), 21);
  lidar.most_range = 2;
  EXPECT_EQ(rays_of(points, lidar).size(), 21);  // What is out of range did come back.
  for (LidarPoint& point : points) point.beam = LidarPoint::kUnknownBeam;
  EXPECT_THAT(rays_of(points, lidar), testing::IsEmpty());
}

TEST(Sweeps, ASurveyFindsASpanThatCrossesTheRear) {
  const Lidar truth = bend_drive().lidars[0];
  std::vector<Cloud> sweeps{sweep_of_yard(truth, 0)};
  std::erase_if(sweeps[0],
                [](const LidarPoint& point) { return point.position.x > 0.01 * std::abs(point.position.y); });
  const Lidar lidar = surveyed({.eye = truth.eye}, sweeps);
  EXPECT_NEAR(std::abs(lidar.middle_azimuth()), kPi, 1e-6);
  EXPECT_NEAR(lidar.most_azimuth - lidar.least_azimuth, kPi, 1e-6);
  EXPECT_EQ(drops_among(rays_of(sweeps[0], lidar)), 0);
  expect_failure([&] { surveyed(truth, std::vector<Cloud>(2)); }, Status::corrupt, {"no points"});
}

TEST(Sweeps, FinishingSortsThemAndRefusesWhatTheDriveLacks) {
  const TempFolder folder;
  Capture sound = open(write_drive(folder.path(), bend_drive())).capture;
  std::ranges::reverse(sound.sweeps);
  finish_capture(sound);
  EXPECT_TRUE(std::ranges::is_sorted(sound.sweeps, {}, &Sweep::frame));
  const auto expect_refusal = [&](void (*spoil)(Capture&), const char* cause) {
    Capture capture = sound;
    spoil(capture);
    expect_failure([&] { finish_capture(capture); }, Status::argument, {cause});
  };
  expect_refusal([](Capture& c) { c.sweeps[1].lidar = 1; }, "no lidar 1");
  expect_refusal([](Capture& c) { c.sweeps[1].frame = 0; }, "two sweeps in frame 0");
  expect_refusal([](Capture& c) { c.sweeps[1].velocity.linear.x = NAN; }, "velocity");
  expect_refusal([](Capture& c) { c.photos[1].frame = 5; }, "no frame 5");
  expect_refusal([](Capture& c) { c.photos[1].frame.reset(); }, "of no frame");
  expect_refusal([](Capture& c) { c.photos[1].camera.shutter.exposure = -1; }, "exposure");
  expect_refusal([](Capture& c) { c.drive->actors[1].name = "passing"; }, "two of that name");
}

}  // namespace
}  // namespace msp::test
