// The splats of obstacles.
#pragma once

#include "scene/builder.h"
#include "simulate/plan.h"

namespace msp::simulate {

// About the middle of its box, with x forward and z up. Every splat has an echo.
struct Prop {
  std::shared_ptr<const SceneSource> splats;
  Vec3d size;
};

// Flat splats that close the surface of a shape, shaded as if lit from above.
std::vector<Splat> splats_of_shape(const Look& look);

Prop prop_of_shape(const Look& look, const Workspace& workspace);
// `scene` is what the look's file holds.
Prop prop_of_scene(const Look& look, const std::shared_ptr<const SceneSource>& scene);

}  // namespace msp::simulate
