#pragma once

#include <variant>

#include "math/lens.h"

namespace msp {

// Every lens model. Back ends instantiate their projection stage once for each.
using Lens = std::variant<Pinhole>;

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
    return {to, std::visit([&](const auto& model) { return Lens(model.scaled(x, y)); }, lens), pose};
  }

  // The point of the world at a pixel and depth.
  Vec3d point_at(double u, double v, double depth) const {
    const Vec3d point = std::visit([&](const auto& model) { return model.unproject(u, v, depth); }, lens);
    return pose.position + point * pose.rotation;
  }
};

}  // namespace msp
