#pragma once

#include <string>

#include "math/vector.h"

namespace msp {

// Where a capture's or a scene's frame lies on the map: map point = scale * rotation * point + translation.
struct Georeference {
  std::string crs;
  Mat3d rotation;
  Vec3d translation;
  double scale = 1;
};

}  // namespace msp
