// The optional last stage of a frame, which a simulated sensor asks for.
#pragma once

#include <span>

#include "core/image.h"
#include "math/pixel_effects.h"
#include "math/ray_effects.h"

namespace msp {

// The outputs are as those of Frame: any may be null, or lie on the device.
struct Effects {
  std::span<const NearBox> boxes;  // For a camera those that cast shadows, and for a lidar all.

  PixelEffects pixels;
  std::span<const Vec3f> corners;
  Rgba8* photo = nullptr;

  RayEffects rays;
  std::size_t ray_count = 0;  // Of the whole sweep.
  LidarReturn* returns = nullptr;
  float* return_labels = nullptr;

  bool needs_depths() const { return pixels.changes_colours() || !boxes.empty(); }
};

MSP_HD Rgba8 opaque_pixel(const Vec3f& colour) {
  return {level_of(colour.x), level_of(colour.y), level_of(colour.z)};
}

}  // namespace msp
