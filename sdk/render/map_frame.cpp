#include "render/map_frame.h"

#include "core/error.h"
#include "map/geo_keys.h"
#include "render/orbit.h"

namespace msp {
namespace {

// Up is only a guess from the cameras, so an axis of the frame that is near it is the better one.
Mat3d levelling(Vec3d up) {
  constexpr double kNear = 0.995;  // About six degrees.
  for (int axis = 0; axis < 3; ++axis) {
    if (abs(up[axis]) < kNear) continue;
    const double sign = std::copysign(1.0, up[axis]);
    up = {};
    up[axis] = sign;
  }
  const Vec3d north = normalised(cross(up, abs(up.x) < 0.9 ? Vec3d{1, 0, 0} : Vec3d{0, 1, 0}));
  return {cross(north, up), north, up};
}

}  // namespace

MapFrame::MapFrame(const SceneSource& scene, const Vec3d& middle) {
  if (!scene.summary().georeference) {
    georeference_.rotation = levelling(find_orbit(scene).up);
    return;
  }
  georeference_ = *scene.summary().georeference;
  own_.emplace(StatedCrs{georeference_.crs});
  if (own_->kind() == Crs::Kind::projected && fits_geo_key(own_->code())) {
    code_ = own_->code();
    unit_ = own_->unit();
    return;
  }
  const Geodetic place = own_->to_geodetic(georeference_.to_map(middle));
  if (!std::isfinite(place.latitude + place.longitude))
    fail(Status::unsupported, "the scene lies beyond what its CRS covers");
  code_ = zone_of(place);
  zone_.emplace(StatedCrs{std::to_string(code_)});
}

Vec3d MapFrame::to_map(const Vec3d& point) const {
  const Vec3d own = georeference_.to_map(point);
  return zone_ ? zone_->from_geodetic(own_->to_geodetic(own)) : own;
}

Vec3d MapFrame::to_scene(const Vec3d& point) const {
  return georeference_.from_map(zone_ ? own_->from_geodetic(zone_->to_geodetic(point)) : point);
}

}  // namespace msp
