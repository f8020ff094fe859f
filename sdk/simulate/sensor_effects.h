// From a plan's weather and light to the constants of a back end's effects.
#pragma once

#include "math/ray_effects.h"
#include "simulate/plan.h"

namespace msp::simulate {

// As Effects::corners.
std::vector<Vec3f> corner_rays(const Camera& camera);

// Cameras are in the world.
PixelEffects pixel_effects(const Plan& plan, const Camera& camera);
RayEffects ray_effects(const Plan& plan, std::size_t index, const Camera& camera);

// Without its shadow and label.
NearBox near_box(const Vec3d& size, const Rigid& pose, const Velocity& velocity, const Camera& camera);

}  // namespace msp::simulate
