#pragma once

#include "scene/source.h"

namespace msp {

// A circle of cameras around a scene, all looking at its centre.
struct Orbit {
  Vec3d centre;
  Vec3d up;     // Of unit length. The circle's axis.
  Vec3d start;  // From the centre to the first camera. Not along `up`.
  ImageSize size;
  Lens lens;

  // `turns` is the angle along the circle, anticlockwise from above: 1 is all the way round.
  Camera camera(double turns) const;
};

// Follows the views that the scene was trained on: their lens, their up, and the point that they look at.
// If they look at no one point, as in a survey, it frames the bulk of the splats. With no views, up is -y.
Orbit find_orbit(const SceneSource& scene);

}  // namespace msp
