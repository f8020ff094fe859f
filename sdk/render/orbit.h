#pragma once

#include <numbers>

#include "scene/source.h"

namespace msp {

inline constexpr double kFullTurn = 2 * std::numbers::pi;

// A circle or an arc of cameras around a scene, all looking at its centre.
struct Orbit {
  Vec3d centre;
  Vec3d up;     // Of unit length. The circle's axis.
  Vec3d start;  // From the centre to the first camera. Not along `up`.
  ImageSize size;
  Lens lens;
  double sweep = kFullTurn;  // Anticlockwise from above.
  double time = 0;

  // `turns` is the share of the sweep. At 1 it starts again.
  Camera camera(double turns) const;
};

// Follows the views that the scene was trained on: their lens, their up, the point that they look at and the
// sides that they see it from. If they look at no one point, as in a survey, it frames the bulk of the
// splats. With no views, up is -y. A drive is seen from over its vehicle, at its first frame.
Orbit find_orbit(const SceneSource& scene);

}  // namespace msp
