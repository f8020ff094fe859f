#pragma once

#include <variant>

#include "math/lens.h"

namespace msp {

// Every lens model. Back ends instantiate their projection stage once for each.
using Lens = std::variant<Pinhole>;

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
};

}  // namespace msp
