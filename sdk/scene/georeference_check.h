#pragma once

#include <algorithm>

#include "math/camera.h"
#include "scene/validity.h"

namespace msp {

// Fails with `blame` unless a file may hold it. Whether its CRS exists is left to whoever uses that.
inline void check_georeference(const Georeference& georeference, Status blame = Status::corrupt) {
  const std::string& crs = georeference.crs;
  if (crs.empty() || crs.size() > kMaxCrsBytes ||
      std::ranges::any_of(crs, [](unsigned char c) { return c < ' ' || c == 0x7F; }))
    fail(blame, "the georeference's CRS is not one line of 1 to {} bytes", kMaxCrsBytes);
  if (!is_rotation(georeference.rotation) || !is_in_range(georeference.translation) ||
      !(georeference.scale >= 1 / kMaxCoordinate && georeference.scale <= kMaxCoordinate)) {
    fail(blame, "the georeference is not a rotation, a positive scale and a translation within range");
  }
}

}  // namespace msp
