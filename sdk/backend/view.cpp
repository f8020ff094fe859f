#include "backend/view.h"

namespace msp {
namespace {

Stance stance_of(const Camera& camera, float label) {
  const Mat3d& rotation = camera.pose.rotation;
  return {cast<float>(rotation), cast<float>(rotation * camera.velocity.linear),
          cast<float>(rotation * camera.velocity.angular), label};
}

Flow flow_of(const View& view) {
  // Of the readout, to either side of its middle. A splat past the image's edge may still reach into it.
  constexpr double kFurthest = 0.5 + Optics::kGuardBand;
  const auto& [across, down, exposure] = view.camera.shutter;
  const double width = view.camera.size.width, height = view.camera.size.height;
  const double per_column = across / width, per_row = down / height;
  return {.is_timed = view.camera.shutter.duration() > 0,
          .at_corner = float(per_column * view.window.left + per_row * view.window.top - (across + down) / 2),
          .per_column = float(per_column),
          .per_row = float(per_row),
          .furthest = float(kFurthest * (abs(across) + abs(down))),
          .blur = float(exposure / std::sqrt(12.0)),
          .middle_u = float(width / 2 - view.window.left),
          .middle_v = float(height / 2 - view.window.top),
          .per_half_width = float(2 / width),
          .per_half_height = float(2 / height)};
}

}  // namespace

Stance View::stance(std::size_t index) const {
  return stance_of(camera_of(index), index == 0 ? 0 : actors[index - 1].label);
}

AnyViewConstants view_constants(const View& view) {
  const auto with = [&]<class Policy>(const Policy& lens) -> AnyViewConstants {
    ViewConstants<Windowed<Policy>> constants{.lens = {lens, float(view.window.left), float(view.window.top)},
                                              .size = view.window.size,
                                              .near_plane = view.appearance.near_plane,
                                              .sh_degree = view.appearance.sh_degree,
                                              .antialiased = view.appearance.antialiased,
                                              .shows = view.shows,
                                              .far_plane = float(view.camera.range),
                                              .flow = flow_of(view)};
    constants.take(view.stance(0));
    return constants;
  };
  return std::visit(with, view.camera.optics().projector<float>(view.window));
}

}  // namespace msp
