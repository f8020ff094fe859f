// What the stages of a back end take and give.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "math/camera.h"
#include "math/splat_view.h"
#include "scene/page.h"
#include "scene/source.h"

namespace msp {

// A page's place in a back end's memory.
using Slot = std::uint32_t;

struct VisiblePage {
  Slot slot = 0;
  std::uint32_t count = 0;
  Vec3f offset;  // The page's origin minus the camera's position, subtracted as doubles.
  PageBound bound;
};

// A camera and the pages that it may see. Splats at equal depth blend in the order of this list.
struct View {
  Camera camera;
  Appearance appearance;
  std::vector<VisiblePage> pages;
};

template <class LensModel>
auto view_constants(const View& view, const LensModel& lens) {
  const auto projector = lens.template projector<float>(view.camera.size);
  return ViewConstants<std::decay_t<decltype(projector)>>{projector,
                                                          cast<float>(view.camera.pose.rotation),
                                                          view.camera.size,
                                                          view.appearance.near_plane,
                                                          view.appearance.sh_degree,
                                                          view.appearance.antialiased};
}

// Host memory to render into, as rows from the top with no padding. Any of them may be null.
struct Frame {
  float* colour = nullptr;  // R G B, over the background. Not clamped above.
  float* alpha = nullptr;
  float* depth =
      nullptr;  // Expected depth: the blend-weighted mean of the splats' depths; 0 where alpha is 0.
};

}  // namespace msp
