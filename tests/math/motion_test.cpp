#include "math/motion.h"

#include <gtest/gtest.h>

namespace msp {
namespace {

Rigid on_circle(double time) {
  const double c = std::cos(time), s = std::sin(time);
  return {{{c, -s, 0}, {s, c, 0}, {0, 0, 1}}, {10 * s, 10 * (1 - c), 0}};
}

double gap(const Rigid& a, const Rigid& b) {
  return length(a.position - b.position) + length(a.rotation.x - b.rotation.x) +
         length(a.rotation.y - b.rotation.y);
}

Track circle_track() {
  Track track;
  for (const double time : {0.0, 0.1, 0.21, 0.3, 0.42, 0.5}) track.keys.push_back({time, on_circle(time)});
  return track;
}

TEST(Motion, ATurnIsAnticlockwiseAndComesBackFromItsMatrix) {
  EXPECT_LT(gap({rotation_of({0, 0, 0.7})}, {on_circle(0.7).rotation}), 1e-12);
  for (const double angle : {0.0, 1e-9, 1.0, 2.6, 2.8, 3.14159}) {
    for (const Vec3d& axis : {Vec3d{0.6, 0, -0.8}, Vec3d{-1, 0, 0}, Vec3d{0, 0.8, 0.6}})
      EXPECT_LT(length(turn_of(rotation_of(axis * angle)) - axis * angle), 1e-9) << angle;
  }
}

TEST(Motion, ABodyThatKeepsItsVelocityFollowsTheBend) {
  const Velocity velocity{on_circle(1).rotation * Vec3d{10, 0, 0}, {0, 0, 1}};
  for (const double seconds : {-0.05, 0.05})
    EXPECT_LT(gap(advanced(on_circle(1), velocity, seconds), on_circle(1 + seconds)), 1e-4);
}

TEST(Track, MeetsItsKeysAndFollowsABendBetweenUnevenOnes) {
  const Track track = circle_track();
  for (const TrackKey& key : track.keys) EXPECT_LT(gap(track.at(key.time), key.pose), 1e-12);
  for (const double time : {0.13, 0.21, 0.26, 0.4}) {
    EXPECT_LT(gap(track.at(time), on_circle(time)), 3e-4);  // A chord would miss by 0.01.
    EXPECT_LT(length(track.velocity(time).linear - on_circle(time).rotation * Vec3d{10, 0, 0}), 0.02);
    EXPECT_LT(length(track.velocity(time).angular - Vec3d{0, 0, 1}), 1e-9);
  }
}

TEST(Track, ItsVelocityIsThatOfItsPathEvenBeyondItsKeys) {
  const Track track = circle_track();
  for (const double time : {-1.0, 0.0, 0.04, 0.1, 0.33, 0.47, 0.5, 2.0}) {
    const Vec3d slope = (track.at(time + 1e-7).position - track.at(time - 1e-7).position) * 5e6;
    EXPECT_LT(length(track.velocity(time).linear - slope), 1e-5) << time;
  }
}

TEST(Track, WithOneKeyStandsStill) {
  const Track track{{{3, on_circle(1)}}};
  EXPECT_EQ(gap(track.at(-7), on_circle(1)), 0);
  EXPECT_EQ(length(track.velocity(3).linear), 0);
}

}  // namespace
}  // namespace msp
