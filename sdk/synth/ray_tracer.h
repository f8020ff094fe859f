#pragma once

#include "core/image.h"
#include "math/camera.h"
#include "synth/world.h"

namespace msp::synth {

// (u, v) is in pixels.
Ray ray_through(const Camera& camera, double u, double v);

// The colour that a photo has along one ray.
Rgba8 trace_ray(const World& world, const Ray& ray);

// Anti-aliased, and in parallel.
Image trace_photo(const World& world, const Camera& camera);

}  // namespace msp::synth
