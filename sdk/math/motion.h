// Rigid bodies, and how they move. Times are in seconds.
#pragma once

#include <vector>

#include "math/quaternion.h"

namespace msp {

// Where a body lies: outer point = rotation * body point + position.
struct Rigid {
  Mat3d rotation;
  Vec3d position;

  Vec3d operator()(const Vec3d& point) const { return rotation * point + position; }
  Vec3d to_body(const Vec3d& point) const { return (point - position) * rotation; }
  Rigid inverse() const { return {transposed(rotation), to_body({})}; }
};

// `inner` lies in the frame of `outer`.
inline Rigid operator*(const Rigid& outer, const Rigid& inner) {
  return {outer.rotation * inner.rotation, outer(inner.position)};
}

// Of a body's origin, along the outer frame's axes.
struct Velocity {
  Vec3d linear;
  Vec3d angular;  // Its axis times radians a second.

  // Of the body's point that lies this far from its origin.
  Velocity at(const Vec3d& arm) const { return {linear + cross(angular, arm), angular}; }
};

// A turn is an axis times an angle in radians, anticlockwise about the axis.
Mat3d rotation_of(const Vec3d& turn);
Vec3d turn_of(const Mat3d& rotation);

// Where a body is after so long, if it keeps its velocity along its own axes, as a car does in a bend.
Rigid advanced(const Rigid& pose, const Velocity& velocity, double seconds);

struct TrackKey {
  double time = 0;
  Rigid pose;
};

// A body's pose at any time. Between keys its path is a cubic and it turns evenly. Beyond them it keeps its
// velocity.
struct Track {
  std::vector<TrackKey> keys;  // At least one, at rising times.

  // The key that starts the stretch which holds a time, and how far along that the time is.
  struct Place {
    std::size_t key = 0;
    double share = 0;
  };
  Place place(double time) const;

  Rigid at(double time) const;
  Velocity velocity(double time) const;
};

}  // namespace msp
