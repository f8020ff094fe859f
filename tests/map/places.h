#pragma once

#include <gmock/gmock.h>

#include "math/vector.h"
#include "support/gdal.h"

namespace msp {

inline void PrintTo(const Vec3d& v, std::ostream* stream) {
  *stream << std::to_string(v.x) << ", " << std::to_string(v.y) << ", " << std::to_string(v.z);
}

namespace test {

MATCHER_P2(IsWithin, distance, place, "") { return length(arg - place) <= distance; }

inline Vec3d by_gdal(const std::string& from, const std::string& to, const Vec3d& point) {
  const auto [x, y, z] = gdal_transform(from, to, {point.x, point.y, point.z});
  return {x, y, z};
}

}  // namespace test
}  // namespace msp
