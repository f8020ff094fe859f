#include "render/orbit.h"

#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "scene/page_store.h"
#include "scene/paging.h"

namespace msp {
namespace {

constexpr Lens kLens{500, 500, 320, 240};
constexpr Vec3d kCentre{500'000, 4'000'000, 300};
// A frame with no axis along the world's.
constexpr Vec3d kEast{2.0 / 3, 2.0 / 3, 1.0 / 3}, kNorth{-2.0 / 3, 1.0 / 3, 2.0 / 3},
    kUp{1.0 / 3, -2.0 / 3, 2.0 / 3};

Vec3d level(double angle) { return kEast * std::cos(angle) + kNorth * std::sin(angle); }

// Splats over a level square of side 200 about kCentre, and a few strays very far away.
PageStore field(const std::vector<Pose>& poses) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> side(-100, 100);
  std::vector<Splat> splats(5000);
  for (Splat& splat : splats) splat.position = kCentre + kEast * side(random) + kNorth * side(random);
  for (std::size_t stray = 0; stray < 50; ++stray) splats[stray].position.x += 1e5;
  TrainingRecord record;
  for (const Pose& pose : poses) record.views.push_back({"", {{640, 480}, kLens, pose}});
  return {{}, make_pages(splats), poses.empty() ? std::nullopt : std::optional(record)};
}

// An arc of cameras 10 from `target`, 30 degrees above it.
std::vector<Pose> arc(const Vec3d& target, double span) {
  std::vector<Pose> poses(20);
  for (std::size_t i = 0; i < poses.size(); ++i) {
    poses[i] =
        Pose::look_at(target + level(span * double(i) / 20) * std::sqrt(75.0) + kUp * 5.0, target, kUp);
  }
  return poses;
}

// Rows of cameras 60 up, tilted from straight down towards a heading that turns from each to the next.
std::vector<Pose> survey(double tilt, double turn) {
  std::vector<Pose> poses;
  for (int row = -3; row <= 3; ++row) {
    for (int column = -3; column <= 3; ++column) {
      const Vec3d eye = kCentre + kEast * (30.0 * column) + kNorth * (30.0 * row) + kUp * 60.0;
      const Vec3d heading = level(turn * double(poses.size()));
      poses.push_back(Pose::look_at(eye, eye + heading * std::sin(tilt) - kUp * std::cos(tilt), heading));
    }
  }
  return poses;
}

// Every camera is upright, above the field, and has the middle of it in view at a useful size.
void expect_frames_field(const Orbit& orbit, const Vec3d& up) {
  for (const double turns : {0.0, 0.2, 0.5, 0.9}) {
    const Pose pose = orbit.camera(turns).pose;
    const Vec3d centre = pose.rotation * (kCentre - pose.position);
    EXPECT_LT(std::hypot(centre.x, centre.y), 10);
    EXPECT_GT(centre.z, 150);
    EXPECT_LT(centre.z, 400);
    EXPECT_NEAR(dot(pose.rotation.x, up), 0, 0.05);
    EXPECT_LT(dot(pose.rotation.y, up), -0.5);
    EXPECT_GT(dot(pose.position - kCentre, up), 50);
  }
}

TEST(Orbit, RetracesARingOfCameras) {
  const std::vector<Pose> poses = arc(kCentre + kEast * 40.0, 2 * std::numbers::pi);
  const Orbit orbit = find_orbit(field(poses));
  for (std::size_t i = 0; i < poses.size(); ++i) {
    const Camera camera = orbit.camera(double(i) / 20 - 3);
    EXPECT_LT(length(camera.pose.position - poses[i].position), 1e-6);
    EXPECT_LT(length(camera.pose.rotation.x - poses[i].rotation.x), 1e-6);
    EXPECT_LT(length(camera.pose.rotation.z - poses[i].rotation.z), 1e-6);
    EXPECT_EQ(camera.size, (ImageSize{640, 480}));
    EXPECT_EQ(camera.lens.fx, 500);
  }
}

TEST(Orbit, StandsUprightAndKeepsToTheFrontOfAnObjectSeenOnlyFromThere) {
  const std::vector<Pose> poses = arc(kCentre, -1.2);
  const Orbit orbit = find_orbit(field(poses));
  // Neighbouring poses are 0.5 apart, and the outermost tenth on each side is left out.
  EXPECT_LT(length(orbit.camera(0).pose.position - poses[17].position), 0.6);
  EXPECT_LT(length(orbit.camera(0.999).pose.position - poses[2].position), 0.6);
  EXPECT_LT(length(orbit.centre - kCentre), 1e-6);
  EXPECT_NEAR(length(orbit.start), 10, 1e-6);
  EXPECT_GT(dot(orbit.up, kUp), std::cos(0.05));
}

TEST(Orbit, LooksDownOnANadirSurveyWhateverItsHeadings) {
  for (const double turn : {0.0, std::numbers::pi, 2.4}) {
    expect_frames_field(find_orbit(field(survey(0.01, turn))), kUp);
  }
}

TEST(Orbit, LooksDownOnAnObliqueSurvey) { expect_frames_field(find_orbit(field(survey(0.8, 2.4))), kUp); }

TEST(Orbit, StaysUprightAlongADrive) {
  std::vector<Pose> poses(20);
  for (std::size_t i = 0; i < poses.size(); ++i) {
    const Vec3d eye = kCentre + kEast * double(i);
    poses[i] = Pose::look_at(eye, eye + kEast, kUp);
  }
  expect_frames_field(find_orbit(field(poses)), kUp);
}

TEST(Orbit, FramesTheBulkOfTheSplatsWithYDownIfThereAreNoViews) {
  expect_frames_field(find_orbit(field({})), {0, -1, 0});
}

TEST(Orbit, FramesTheSplatsIfTheCamerasNeverMoved) {
  std::vector<Pose> poses;
  for (const double angle : {0.0, 1.5, 3.0, 4.5})
    poses.push_back(Pose::look_at(kCentre, kCentre + level(angle), kUp));
  expect_frames_field(find_orbit(field(poses)), kUp);
  expect_frames_field(find_orbit(field({poses[0]})), kUp);
}

}  // namespace
}  // namespace msp
