// What the sparse points say of each view. It is what makes the schedules local.
#pragma once

#include <span>
#include <vector>

#include "scene/source.h"
#include "train/point_index.h"

namespace msp {

struct Outlook {
  // For each view: how far the space in front of it is probably empty, or 0 if it has too few points to tell;
  // and the middle of what it shows, or its own position if it has no point.
  std::vector<float> clear_depths;
  std::vector<Vec3d> subjects;
  std::vector<double> distances;  // To those subjects.
  // The mean share of the scene that a view holds: about 1 around an object, and 0.01 over a city.
  double share_in_view = 1;
};

Outlook outlook_of(const PointIndex& points, std::span<const TrainedView> views);

}  // namespace msp
