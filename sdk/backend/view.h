// What the stages of a back end take and give.
#pragma once

#include <cstdint>
#include <vector>

#include "core/image.h"
#include "math/camera.h"
#include "math/splat_view.h"
#include "scene/page.h"
#include "scene/source.h"

namespace msp {

enum class Purpose : std::uint8_t { rendering, training };

// What a blend gives besides colour.
enum class Blending : std::uint8_t {
  colour_alone,
  with_depth,    // And alpha.
  for_training,  // Whatever the backward blend needs.
};

// What a page takes in any tier of memory.
constexpr std::size_t page_bytes(Purpose purpose) {
  return purpose == Purpose::training ? sizeof(PackedState) : sizeof(PackedSplats);
}

struct VisiblePage {
  PackedSplats* splats = nullptr;  // Where the device can reach it.
  std::uint32_t count = 0;
  Vec3f offset;  // The page's origin minus the camera's position, subtracted as doubles.
};

// A window of a camera's image, and the pages that it may show. Splats at equal depth blend in the order of
// this list.
struct View {
  Camera camera;
  Window window;
  Appearance appearance;
  std::vector<VisiblePage> pages;
  // In training.
  std::vector<PageBound> bounds;  // Of each page.
  const Image* photo = nullptr;   // It has the camera's size.

  // Where a row of the window starts in an image of the camera's size.
  std::size_t row_start(std::size_t y) const { return (window.top + y) * camera.size.width + window.left; }
};

template <class LensModel>
auto view_constants(const View& view, const LensModel& lens) {
  const auto whole = lens.template projector<float>(view.camera.size);
  using Projector = Windowed<std::decay_t<decltype(whole)>>;
  return ViewConstants<Projector>{{whole, float(view.window.left), float(view.window.top)},
                                  cast<float>(view.camera.pose.rotation),
                                  view.window.size,
                                  view.appearance.near_plane,
                                  view.appearance.sh_degree,
                                  view.appearance.antialiased};
}

// Host memory to render into, as rows from the top with no padding. Any of them may be null.
struct Frame {
  float* colour = nullptr;  // R G B, over the background. Not clamped above.
  float* alpha = nullptr;
  // Expected depth: the blend-weighted mean of the splats' depths; 0 where alpha is 0.
  float* depth = nullptr;
};

}  // namespace msp
