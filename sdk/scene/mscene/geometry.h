// Between the SDK's vectors and those of the schemas.
#pragma once

#include "format/geometry_generated.h"
#include "math/vector.h"

namespace msp::mscene {

inline fb::Vec3f stored(const Vec3f& v) { return {v.x, v.y, v.z}; }
inline fb::Vec3d stored(const Vec3d& v) { return {v.x, v.y, v.z}; }
inline Vec3f loaded(const fb::Vec3f& v) { return {v.x(), v.y(), v.z()}; }
inline Vec3d loaded(const fb::Vec3d& v) { return {v.x(), v.y(), v.z()}; }

}  // namespace msp::mscene
