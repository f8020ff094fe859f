#pragma once

#include <tbb/enumerable_thread_specific.h>

#include "map/crs.h"
#include "scene/source.h"

namespace msp {

// A rigid frame in metres for a georeferenced scene, which has the scene's own axes and its origin in the
// scene's middle. A map's projection is not rigid, so each splat is taken through it. Thread-safe.
class EarthFrame {
 public:
  // The scene has splats. Fails as Status::unsupported if its CRS cannot be used, or does not cover it.
  explicit EarthFrame(const SceneSource& scene);

  // To Earth-centred, Earth-fixed metres.
  const Georeference& on_earth() const { return on_earth_; }
  // Metres in a unit of the scene.
  double scale() const { return scale_; }
  // From the scene's frame to this one.
  void place(std::span<Splat> splats) const;

 private:
  Vec3d geocentric(const Vec3d& on_map) const;

  Georeference on_map_, on_earth_;
  double scale_ = 1;
  mutable tbb::enumerable_thread_specific<std::unique_ptr<Crs>> systems_;
};

}  // namespace msp
