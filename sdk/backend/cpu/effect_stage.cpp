#include "backend/cpu/effect_stage.h"

#include "backend/effects.h"
#include "core/parallel.h"

namespace msp::cpu {
namespace {

Vec3f colour_at(const Planes& planes, int x, int y) {
  return {planes.colour[0].row(y)[x], planes.colour[1].row(y)[x], planes.colour[2].row(y)[x]};
}

void apply_to_pixels(const View& view, const Effects& effects, Planes& planes) {
  PixelEffects own = effects.pixels;
  own.corners = effects.corners.data();
  own.shadows = {effects.boxes.data(), std::uint32_t(effects.boxes.size())};
  DepthWindow depths{.window = view.window};
  if (own.changes_colours())
    depths = {planes.depth.row(0), planes.median_depth.row(0), planes.depth.row(1) - planes.depth.row(0),
              view.window};
  for_each_index("effects on rows", planes.size.height, [&](std::size_t row) {
    for (int x = 0, y = int(row); x < int(planes.size.width); ++x) {
      Vec3f colour = colour_at(planes, x, y);
      if (own.changes_colours()) colour = own.applied(colour, depths, x, y);
      for (int channel = 0; channel < 3; ++channel) planes.colour[channel].row(y)[x] = colour[channel];
      if (effects.photo != nullptr) effects.photo[view.row_start(row) + x] = opaque_pixel(colour);
    }
  });
}

}  // namespace

void EffectStage::apply(const View& view, const Effects& effects, Planes& planes) {
  view.shows == Shows::colours ? apply_to_pixels(view, effects, planes)
                               : apply_to_rays(view, effects, planes);
}

void EffectStage::apply_to_rays(const View& view, const Effects& effects, const Planes& planes) {
  RayEffects own = effects.rays;
  own.actors = {effects.boxes.data(), std::uint32_t(effects.boxes.size())};
  ranges_.resize(effects.ray_count);
  for_each_index("effects on rays", view.rays.size(), [&](std::size_t place) {
    const LidarRay& ray = view.rays[place];
    const auto index = std::uint32_t(view.first_ray + place);
    const Vec3f blended = colour_at(planes, int(ray.u) - int(view.window.left), int(ray.v));
    if (view.shows == Shows::ranges) {
      ranges_[index] = range_along(ray, blended);
      return;
    }
    const auto [found, label] = own.applied(ray, index, ranges_[index], {blended.x, blended.y});
    if (effects.returns != nullptr) effects.returns[index] = found;
    if (effects.return_labels != nullptr) effects.return_labels[index] = label;
  });
}

}  // namespace msp::cpu
