#include "simulate/props.h"

#include "core/error.h"
#include "math/spherical_harmonics.h"
#include "scene/lazy_scene.h"
#include "scene/transform.h"

namespace msp::simulate {
namespace {

float brightness_of(const Splat& splat) {
  return clamp(float(sh::kOffset + sh::k0 * dot(splat.sh[0], Vec3f{0.3F, 0.6F, 0.1F})), 0.0F, 1.0F);
}

// Splats that have no echo get this strength, or else their brightness.
std::shared_ptr<const SceneSource> with_echoes(const std::shared_ptr<const SceneSource>& scene,
                                               std::optional<float> strength) {
  std::vector<TileSummary> tiles(scene->summary().tiles);
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) tiles[tile] = scene->tile(tile);
  const auto read = [scene, strength](std::uint64_t tile) {
    std::vector<Page> pages = scene->read_tile(tile, WithOptimiser::no);
    for (Page& page : pages) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
        const Splat splat = page.splat(lane);
        if (splat.echo == std::array<float, 2>{})
          (*page.splats)[row::echo][lane] = strength.value_or(brightness_of(splat));
      }
    }
    return pages;
  };
  return std::make_shared<LazyScene>(SceneTraits{scene->summary().appearance}, std::move(tiles), read);
}

// Its rows are an actor's forward, left and up, in the file's frame.
Mat3d upright(UpAxis up) {
  if (up == UpAxis::z) return {};
  const double sign = up == UpAxis::y ? 1 : -1;
  return {{0, 0, 1}, {sign, 0, 0}, {0, sign, 0}};
}

}  // namespace

Prop prop_of_shape(const Look& look, const Workspace& workspace) {
  SceneBuilder builder(workspace, 0);
  builder.add(splats_of_shape(look));
  return {with_echoes(std::move(builder).finish({}, {}), float(look.reflectance)),
          {look.size[0], look.size[1], look.size[2]}};
}

Prop prop_of_scene(const Look& look, const std::shared_ptr<const SceneSource>& scene) {
  constexpr double kThinnest = 0.01;
  const Box& centres = scene->summary().centres;
  if (centres.empty()) fail(Status::corrupt, "{} has no splats", look.file.string());
  const Mat3d axes = upright(look.up);
  const Vec3d turned = axes * centres.size(), sides = max(turned, turned * -1.0);
  if (look.height && sides.z == 0)
    fail(Status::corrupt, "{} is flat, so it has no height", look.file.string());
  const double scale = look.height ? *look.height / sides.z : look.scale;
  const Mat3d linear{axes.x * scale, axes.y * scale, axes.z * scale};
  return {transform_scene(with_echoes(scene, {}), {linear, linear * centres.centre() * -1.0}, {}),
          max(sides * scale, {kThinnest, kThinnest, kThinnest})};
}

}  // namespace msp::simulate
