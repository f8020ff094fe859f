#pragma once

#include "math/motion.h"
#include "math/optics.h"

namespace msp {

// Orthonormal and right-handed, closely enough to admit a matrix that was printed to four places. NaN fails.
inline bool is_rotation(const Mat3d& m) {
  constexpr double kTolerance = 1e-3;
  return abs(length(m.x) - 1) <= kTolerance && abs(length(m.y) - 1) <= kTolerance &&
         abs(dot(m.x, m.y)) <= kTolerance && length(cross(m.x, m.y) - m.z) <= kTolerance;
}

// camera point = rotation * (world point - position)
struct Pose {
  Mat3d rotation;  // Its rows are the camera's right, down and forward, in the world.
  Vec3d position;

  static Pose look_at(const Vec3d& eye, const Vec3d& target, const Vec3d& up) {
    const Vec3d forward = normalised(target - eye);
    const Vec3d right = normalised(cross(forward, up));
    return {{right, cross(forward, right), forward}, eye};
  }
  static Pose of(const Rigid& body) { return {transposed(body.rotation), body.position}; }
  Rigid rigid() const { return {transposed(rotation), position}; }
};

// In seconds. The middle of the image is half way through its exposure at the camera's time.
struct Shutter {
  // From when the left edge is read to when the right one is, and from the top to the bottom. They are
  // negative for the other way, and 0 for a global shutter.
  double across = 0, down = 0;
  double exposure = 0;

  double duration() const { return abs(across) + abs(down) + exposure; }
};

// Between these distances from a camera, groups of small splats are left out as if they were hidden.
struct BlindZone {
  double from = HUGE_VAL, to = HUGE_VAL;
};

struct Camera {
  ImageSize size;
  Lens lens;
  Pose pose;
  // They matter only among actors, or with a shutter that takes time.
  double time = 0;
  Shutter shutter;
  Velocity velocity;
  double range = HUGE_VAL;  // A splat whose centre is deeper than this is not drawn.
  BlindZone blind;

  // The same view on another grid of pixels.
  Camera resized(ImageSize to) const {
    const double x = double(to.width) / size.width, y = double(to.height) / size.height;
    return {to, lens.scaled(x, y), pose, time, shutter, velocity, range, blind};
  }

  // From the frame of a body to the one that the body lies and moves in, and back.
  Camera carried(const Rigid& body, const Velocity& of_body = {}) const;
  Camera within(const Rigid& body, const Velocity& of_body = {}) const;

  // What is wrong with its time, shutter or velocity, or nothing.
  std::string timing_fault() const;

  Optics optics() const { return {lens, size}; }

  // The point of the world at a depth along one of its rays.
  Vec3d point_at(const PixelRay& ray, double depth) const {
    return pose.position + (ray.origin + ray.direction * depth) * pose.rotation;
  }
};

}  // namespace msp
