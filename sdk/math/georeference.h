#pragma once

#include <cstddef>
#include <string>

#include "math/vector.h"

namespace msp {

inline constexpr std::size_t kMaxCrsBytes = 4096;

// Where a capture's or a scene's frame lies on the map: map point = scale * rotation * point + translation.
struct Georeference {
  // Geocentric or projected, on one line, as PROJ reads it: "EPSG:4978". Eastings come before northings.
  std::string crs;
  Mat3d rotation;
  Vec3d translation;
  double scale = 1;

  Vec3d to_map(const Vec3d& point) const { return rotation * point * scale + translation; }
  Vec3d from_map(const Vec3d& point) const { return (point - translation) * rotation * (1 / scale); }
};

}  // namespace msp
