// What the stages of a back end take and give.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "backend/retouch.h"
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
  with_depth,    // Both kinds, and alpha.
  for_training,  // Whatever the backward blend needs.
};

// What a page takes in any tier of memory.
constexpr std::size_t page_bytes(Purpose purpose) {
  return purpose == Purpose::training ? sizeof(PackedState) : sizeof(PackedSplats);
}

struct VisiblePage {
  PackedSplats* splats = nullptr;  // Where the device can reach it.
  std::uint32_t count = 0;
  Vec3f offset;     // The page's origin minus the camera's position, subtracted as doubles.
  float grain = 0;  // Its record's, if the view uses that.
};

// A window of a camera's image, and the pages that it may show. Splats at equal depth blend in the order of
// this list.
struct View {
  Camera camera;
  Window window;
  Window area;  // What its photo or frame holds of the image. It includes the window.
  Appearance appearance;
  bool shows_normals = false;  // In place of colours.
  bool uses_grain = false;     // As in Frame.
  std::vector<VisiblePage> pages;
  // In training.
  std::vector<PageBound> bounds;  // Of each page.
  const Image* photo = nullptr;   // It has the camera's size.
  std::uint32_t number = 0;       // As in TrainingStep::view.
  const DepthMap* depths = nullptr;
  bool finds_camera_gradient = false;

  // Where a row of the window starts in the area.
  std::size_t row_start(std::size_t y) const {
    return (window.top - area.top + y) * area.size.width + window.left - area.left;
  }
};

// The projection stage is compiled for each.
using AnyViewConstants =
    std::variant<ViewConstants<Windowed<Pinhole<float>>>, ViewConstants<Windowed<AnyLens<float>>>>;

inline AnyViewConstants view_constants(const View& view) {
  const auto with = [&]<class Policy>(const Policy& lens) -> AnyViewConstants {
    return ViewConstants<Windowed<Policy>>{{lens, float(view.window.left), float(view.window.top)},
                                           cast<float>(view.camera.pose.rotation),
                                           view.window.size,
                                           view.appearance.near_plane,
                                           view.appearance.sh_degree,
                                           view.appearance.antialiased,
                                           view.shows_normals};
  };
  return std::visit(with, view.camera.optics().projector<float>(view.window));
}

// Finds the measured depth at a place in a view's window.
struct DepthFinder {
  const float* depths = nullptr;
  float width = 0, height = 0;  // In cells.
  float across = 0, down = 0;   // Cells to a pixel.
  float left = 0, top = 0;      // Of the window, in pixels.

  DepthFinder() = default;
  // `copy` is the view's depths, where the device can reach them.
  DepthFinder(const View& view, const float* copy)
      : depths(copy),
        width(float(view.depths->width)),
        height(float(view.depths->height)),
        across(width / float(view.camera.size.width)),
        down(height / float(view.camera.size.height)),
        left(float(view.window.left)),
        top(float(view.window.top)) {}

  // 0 if there is none.
  MSP_HD float at(float u, float v) const {
    const float x = (u + left) * across, y = (v + top) * down;
    return x >= 0 && x < width && y >= 0 && y < height ? depths[int(y) * int(width) + int(x)] : 0;
  }
};

// What a training pass has summed.
struct Findings {
  float loss = 0;                // The mean over its pixels.
  PhotoFit photo;                // If it retouched the photo.
  CameraGradient<float> camera;  // If the view asked for it.
};

// Host memory to render into, as rows from the top with no padding. Any of them may be null.
struct Frame {
  float* colour = nullptr;  // R G B, over the background. Not clamped above.
  float* alpha = nullptr;
  // Expected depth: the blend-weighted mean of the splats' depths; 0 where alpha is 0.
  float* depth = nullptr;
  // The depth of the splat that takes alpha to a half, or 0 if none does. It never lies between two surfaces.
  float* median_depth = nullptr;
  // x y z in the world, of unit length or 0: the mean of the splats' shortest axes, facing the camera.
  float* normal = nullptr;
  std::optional<Window> area;  // What it holds of the camera's image, if not the whole.
  // Whether pages that are seen from further away than they were fitted get a filter to suit.
  bool uses_grain = false;
};

}  // namespace msp
