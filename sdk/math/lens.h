// A lens's calibration, as it is stored and passed about. docs/lenses.md has each model's formula.
// Points are in the camera's frame: +x right, +y down, +z forward. The top-left pixel's centre is (0.5, 0.5).
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

namespace msp {

struct ImageSize {
  std::uint32_t width = 0, height = 0;
  auto operator<=>(const ImageSize&) const = default;
};

// A rectangle of an image's pixels.
struct Window {
  ImageSize size;
  std::uint32_t left = 0, top = 0;
};

// The numbers are those of the C API and of files. Comments list the coefficients.
enum class LensModel : std::uint8_t {
  pinhole,
  opencv,           // k1 k2 p1 p2 k3 k4 k5 k6
  brown,            // k1 k2 p1 p2 k3 k4 sx sy skew
  fisheye,          // The same.
  fisheye624,       // k1 to k6, p2 p1, s1 to s4
  fov,              // omega
  division,         // k
  eucm,             // alpha beta
  f_theta,          // k2 k3 k4 k5 skew skew_y
  inverse_f_theta,  // The same.
  equirectangular,
  orthographic,
};
inline constexpr std::uint32_t kLensModels = std::uint32_t(LensModel::orthographic) + 1;

struct Lens {
  // None has a unit, so resizing an image leaves them be. Those past the model's own are 0.
  using Coefficients = std::array<double, 12>;

  double fx = 1, fy = 1, cx = 0, cy = 0;  // Pixels.
  LensModel model = LensModel::pinhole;
  Coefficients k{};

  auto operator<=>(const Lens&) const = default;

  Lens scaled(double x, double y) const { return {fx * x, fy * y, cx * x, cy * y, model, k}; }
  // A pinhole if its coefficients leave it one.
  Lens simplified() const;
  // Whether depths are distances from the camera, and not z. They are if the model can see to the side.
  bool has_radial_depth() const;
  // What is wrong with it, or nothing.
  std::string fault() const;
};

// Over the whole sphere.
Lens panorama(ImageSize size);

const char* name_of(LensModel model);

}  // namespace msp
