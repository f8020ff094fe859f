#include "interchange/earth_frame.h"

#include "scene/quantile.h"
#include "scene/sample.h"
#include "scene/validity.h"

namespace msp {

EarthFrame::EarthFrame(const SceneSource& scene) : on_map_(*scene.summary().georeference) {
  constexpr std::uint64_t kSampledTiles = 16;
  std::vector<Vec3d> points = sample_centres(scene, kSampledTiles);
  if (!std::ranges::all_of(points, is_finite<double>))
    fail(Status::corrupt, "a splat's centre is not finite");
  const Vec3d middle = quantile_of(points, 0.5);
  const Georeference fitted = in_other_crs(on_map_, kGeocentricCrs, middle);
  scale_ = fitted.scale;
  // A file's rotation may be true to only a few places.
  const Vec3d x = normalised(fitted.rotation.x), z = normalised(cross(x, fitted.rotation.y));
  on_earth_ = {kGeocentricCrs, {x, cross(z, x), z}, fitted.to_map(middle)};
}

Vec3d EarthFrame::geocentric(const Vec3d& on_map) const {
  std::unique_ptr<Crs>& system = systems_.local();
  if (!system) system = std::make_unique<Crs>(StatedCrs{on_map_.crs});
  const Vec3d point = to_geocentric(system->to_geodetic(on_map));
  if (!is_finite(point)) fail(Status::unsupported, "the scene reaches beyond what its CRS covers");
  return point;
}

void EarthFrame::place(std::span<Splat> splats) const {
  const auto growth = float(std::log(scale_));
  for (Splat& splat : splats) {
    splat.position = on_earth_.from_map(geocentric(on_map_.to_map(splat.position)));
    splat.log_scale = splat.log_scale + Vec3f{growth, growth, growth};
  }
}

}  // namespace msp
