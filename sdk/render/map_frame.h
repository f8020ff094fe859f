#pragma once

#include <optional>

#include "map/crs.h"
#include "scene/source.h"

namespace msp {

// The eastings, northings and heights that a scene is mapped in: its own CRS if a GeoTIFF can name that, or
// else the zone around `middle`. Without a georeference, its own frame turned so that up is +z.
class MapFrame {
 public:
  MapFrame(const SceneSource& scene, const Vec3d& middle);

  // EPSG's, or 0.
  int code() const { return code_; }
  // Metres in a unit of the map.
  double unit() const { return unit_; }

  Vec3d to_map(const Vec3d& point) const;
  Vec3d to_scene(const Vec3d& point) const;

 private:
  Georeference georeference_;
  std::optional<Crs> own_, zone_;
  int code_ = 0;
  double unit_ = 1;
};

}  // namespace msp
