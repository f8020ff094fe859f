#pragma once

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
};

struct Camera {
  ImageSize size;
  Lens lens;
  Pose pose;

  // The same view on another grid of pixels.
  Camera resized(ImageSize to) const {
    const double x = double(to.width) / size.width, y = double(to.height) / size.height;
    return {to, lens.scaled(x, y), pose};
  }

  Optics optics() const { return {lens, size}; }

  // The point of the world at a depth along one of its rays.
  Vec3d point_at(const PixelRay& ray, double depth) const {
    return pose.position + (ray.origin + ray.direction * depth) * pose.rotation;
  }
};

}  // namespace msp
