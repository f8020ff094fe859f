// Moves, turns and scales a scene.
#pragma once

#include <memory>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

// new point = linear * point + translation
struct Transform {
  Mat3d linear;  // A rotation, perhaps mirrored, times a scale.
  Vec3d translation;

  Vec3d operator()(const Vec3d& point) const { return linear * point + translation; }
};

// Fails as Status::argument, naming the fault, unless it keeps shapes to one part in a thousand.
void check_transform(const Transform& transform);

// From one frame to another, which lie on the same map.
Transform transform_between(const Georeference& from, const Georeference& to);

// Reads every tile once now, for the bounds, and again on demand. The cameras and the near plane follow the
// splats, and the georeference keeps them where they were on the map. Neither cameras nor a georeference can
// be mirrored, so a mirror drops them with a warning.
std::shared_ptr<const SceneSource> transform_scene(const std::shared_ptr<const SceneSource>& scene,
                                                   const Transform& transform, const Monitor& monitor);

}  // namespace msp
