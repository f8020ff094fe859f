// Finds a patch of one photo in another, along the curve that its ray makes there.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "capture/photo.h"

namespace msp {

// A photo's brightness.
struct GreyPhoto {
  Camera camera;
  Optics optics;
  std::vector<float> levels;  // From 0 to 255, in rows from the top. NaN where it is transparent.

  GreyPhoto(const Camera& of_image, const Image& image);

  // Whether a point of the world lands in it.
  bool shows(const Vec3d& point) const;
};

// A square of pixels. Its rays are in the world, and it faces its camera.
struct Patch {
  static constexpr int kRadius = 3, kSide = 2 * kRadius + 1;

  PixelRay ray;
  PixelRay across, down;  // How the ray changes from one pixel to the next.
  Rgba8 colour;
  std::array<float, kSide * kSide> levels;  // With a mean of 0 and a length of 1.

  Vec3d at(double depth) const { return ray.origin + ray.direction * depth; }
};

// The most distinctive patch whose centre is in a window. Nothing if all are plain, or partly transparent.
std::optional<Patch> best_patch(const GreyPhoto& photo, const Image& image, const Window& window);

struct DepthMatch {
  double depth = 0;
  double slack = 0;  // The change of depth that moves it by a pixel.
};

// The depth, beyond `nearest`, at which the other photo looks most like the patch. Nothing if the likeness is
// poor, or the photos are too close together to tell depths apart there.
std::optional<DepthMatch> find_patch(const Patch& patch, const GreyPhoto& other, double nearest);

}  // namespace msp
