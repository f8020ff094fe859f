#include <functional>

#include "math/spherical_harmonics.h"
#include "simulate/props.h"

namespace msp::simulate {
namespace {

constexpr double kPi = std::numbers::pi;
// About how many a box has, whatever its size.
constexpr double kSplats = 12000;
// With this sigma, in steps, neighbours leave no light between them.
constexpr double kSigma = 0.6, kThickness = 0.01;
constexpr float kOpaque = 6;

// Part of the surface of a shape that fills a cube from -1 to 1. Both arguments run from 0 to 1.
using Patch = std::function<Vec3d(double along, double across)>;

// A line from one (radius, height) to another, turned about z.
Patch turned(double radius, double height, double to_radius, double to_height) {
  return [=](double along, double across) {
    const double r = std::lerp(radius, to_radius, across);
    return Vec3d{r * std::cos(2 * kPi * along), r * std::sin(2 * kPi * along),
                 std::lerp(height, to_height, across)};
  };
}

std::vector<Patch> patches_of(Shape shape) {
  if (shape == Shape::cylinder) return {turned(0, -1, 1, -1), turned(1, -1, 1, 1), turned(1, 1, 0, 1)};
  if (shape == Shape::cone) return {turned(0, -1, 1, -1), turned(1, -1, 0, 1)};
  if (shape == Shape::sphere) {
    return {[](double along, double across) {
      return turned(0, -std::cos(kPi * across), 1, -std::cos(kPi * across))(along, std::sin(kPi * across));
    }};
  }
  std::vector<Patch> faces(6);
  for (int face = 0; face < 6; ++face) {
    faces[face] = [face](double along, double across) {
      Vec3d point;
      point[face % 3] = face < 3 ? -1 : 1;
      point[(face + 1) % 3] = 2 * along - 1;
      point[(face + 2) % 3] = 2 * across - 1;
      return point;
    };
  }
  return faces;
}

// It covers the cell that has these two sides.
Splat flat_splat(const Look& look, const Vec3d& centre, const Vec3d& along, const Vec3d& across) {
  const Vec3d x = normalised(along), z = normalised(cross(along, across)), y = cross(z, x);
  const Vec3d turn = turn_of(transposed(Mat3d{x, y, z}));
  const double angle = length(turn), width = length(along), height = abs(dot(across, y));
  const Vec3f axis = cast<float>(turn * (angle > 0 ? std::sin(angle / 2) / angle : 0));
  Splat splat{.position = centre,
              .log_scale = cast<float>(Vec3d{std::log(kSigma * width), std::log(kSigma * height),
                                             std::log(kThickness * std::min(width, height))}),
              .opacity = kOpaque,
              .rotation = {float(std::cos(angle / 2)), axis.x, axis.y, axis.z}};
  const Vec3d outward = dot(z, centre) > 0 ? z : z * -1.0;
  const double shade = 0.75 + 0.25 * dot(outward, normalised(Vec3d{-0.3, 0.5, 0.8}));
  for (int channel = 0; channel < 3; ++channel)
    splat.sh[0][channel] = float((look.colour[channel] * shade - sh::kOffset) / sh::k0);
  return splat;
}

void cover(const Look& look, const Patch& patch, double spacing, std::vector<Splat>& splats) {
  const Vec3d half = Vec3d{look.size[0], look.size[1], look.size[2]} * 0.5;
  // The two sides of a cell as large as the patch.
  const auto sides = [&](double s, double t) {
    constexpr double kNudge = 1e-5;
    return std::pair((patch(s + kNudge, t) - patch(s - kNudge, t)) * half * (0.5 / kNudge),
                     (patch(s, t + kNudge) - patch(s, t - kNudge)) * half * (0.5 / kNudge));
  };
  const auto steps = [&](const Vec3d& side, const Vec3d& other) {
    constexpr double kFewest = 8, kMost = 1000;
    return int(std::clamp(std::max(length(side), length(other)) / spacing, kFewest, kMost));
  };
  const int rows = steps(sides(0, 0.5).second, sides(0.25, 0.5).second);
  for (int row = 0; row < rows; ++row) {
    const double t = (row + 0.5) / rows;
    const int columns = steps(sides(0, t).first, sides(0.25, t).first);
    for (int column = 0; column < columns; ++column) {
      const double s = (column + 0.5) / columns;
      const auto [along, across] = sides(s, t);
      splats.push_back(flat_splat(look, patch(s, t) * half, along * (1.0 / columns), across * (1.0 / rows)));
    }
  }
}

}  // namespace

std::vector<Splat> splats_of_shape(const Look& look) {
  const auto [x, y, z] = look.size;
  const double spacing = std::sqrt(2 * (x * y + y * z + z * x) / kSplats);
  std::vector<Splat> splats;
  for (const Patch& patch : patches_of(look.shape)) cover(look, patch, spacing, splats);
  return splats;
}

}  // namespace msp::simulate
