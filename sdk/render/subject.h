// Tells what a scene is of from its stray splats and its sky.
#pragma once

#include <vector>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

struct Subject {
  // A ball that holds it with room to spare, and leaves out whatever lies far beyond.
  Vec3d middle;
  double radius = 0;
  // An even sample of the splats within that are not faint, and the median of their longest sigmas.
  std::vector<Vec3d> points;
  double sigma = 0;
};

// Reads every tile. Fails if there are no splats.
Subject find_subject(const SceneSource& scene, const Monitor& monitor);

// The box around points, whose z is up, without the strays beside, above and below them.
Box box_without_strays(std::vector<Vec3d> points);

}  // namespace msp
