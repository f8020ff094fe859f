// Where a group of splats can be drawn, and whether a camera may see it.
#pragma once

#include <algorithm>

#include "math/camera.h"
#include "scene/page.h"

namespace msp {

struct Extent {
  Box centres;
  double reach = 0;  // How far from its centre a splat can still be drawn.

  void include(const Extent& other) {
    centres.include(other.centres);
    reach = std::max(reach, other.reach);
  }
};

inline Extent extent_of(const PageRecord& page) {
  // An opaque splat fades below the least alpha that is drawn, 1/255, at 3.33 sigma.
  constexpr double kReachInSigmas = 3.34;
  return {page.centres(), kReachInSigmas * std::exp(double{page.bound.max_log_scale})};
}

// Calls use(may_see), where may_see(extent) is false only if no splat of it can draw a pixel of the window.
template <class Use>
void with_sight(const Camera& camera, const Window& window, double near_plane, const Use& use) {
  // The reach of the screen-space filter, whose sigma is 0.55 pixels.
  constexpr double kFilterReachPixels = 2;
  const auto use_lens = [&](const auto& lens) {
    const auto culler = lens.culler(camera.size, window, kFilterReachPixels);
    const Mat3d& m = camera.pose.rotation;
    const Mat3d axes{{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
    use([&](const Extent& extent) {
      if (extent.centres.empty()) return false;
      const Vec3d half = extent.centres.size() * 0.5;
      const OrientedBox box{m * (extent.centres.centre() - camera.pose.position),
                            {axes.x * half.x, axes.y * half.y, axes.z * half.z}};
      return box.support({0, 0, 1}) >= near_plane && culler.may_see(box, extent.reach);
    });
  };
  std::visit(use_lens, camera.lens);
}

}  // namespace msp
