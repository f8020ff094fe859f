#pragma once

#include "core/image.h"
#include "math/camera.h"
#include "synth/world.h"

namespace msp::synth {

class CameraRays {
 public:
  explicit CameraRays(const Camera& camera) : camera_(camera), optics_(camera.optics()) {}

  // (u, v) is in pixels.
  Ray through(double u, double v) const;

 private:
  Camera camera_;
  Optics optics_;
};

// The colour that a photo has along one ray.
Rgba8 trace_ray(const World& world, const Ray& ray);

// Anti-aliased, and in parallel.
Image trace_photo(const World& world, const Camera& camera);

}  // namespace msp::synth
