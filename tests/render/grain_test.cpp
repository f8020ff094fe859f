// The filter for views from further away than the photos.
#include <numeric>

#include "backend/on_device.h"
#include "render/renderer.h"
#include "scene/page_store.h"
#include "scene/paging.h"

namespace msp::test {
namespace {

class Grain : public OnDevice {
 protected:
  static constexpr float kFocalLength = 64;  // Of the photos.

  // The share of the view that a sparse grid of specks hides, at so many times the photos' size.
  double cover(double zoom, double detail_pixels, bool antialiased = false) const {
    std::vector<Splat> specks;
    for (int row = -3; row <= 3; ++row) {
      for (int column = -3; column <= 3; ++column)
        specks.push_back({{0.103 * column, 0.107 * row, 1}, {-5.5F, -5.5F, -5.5F}, 1});
    }
    std::vector<Page> pages = make_pages(specks);
    for (Page& page : pages) page.record.grain = 1 / kFocalLength;
    const PageStore scene({0, antialiased}, std::move(pages));
    const auto side = std::uint32_t(64 * zoom);
    const Camera camera{{side, side}, {kFocalLength * zoom, kFocalLength * zoom, side / 2.0, side / 2.0}};
    std::vector<float> alpha(std::size_t{side} * side);
    Renderer(device(), scene)
        .render(camera, scene.summary().appearance, {.alpha = alpha.data()},
                {.detail_pixels = detail_pixels});
    return std::accumulate(alpha.begin(), alpha.end(), 0.0) / double(alpha.size());
  }
};
MSP_ON_EVERY_DEVICE(Grain);

TEST_P(Grain, SpecksHideAsMuchOfASmallerViewAsOfThePhotos) {
  const double in_photos = cover(1, 0);
  for (const double zoom : {0.5, 0.25}) {
    EXPECT_NEAR(cover(zoom, 1) / in_photos, 1, 0.1) << zoom;
    EXPECT_GT(cover(zoom, 0) / in_photos, 2.5) << "the plain filter must make them bolder";
  }
}

TEST_P(Grain, AViewAsLargeAsThePhotosHasThePlainFilter) {
  for (const bool antialiased : {false, true}) {
    for (const double zoom : {1, 3})
      EXPECT_NEAR(cover(zoom, 1, antialiased) / cover(zoom, 0, antialiased), 1, 1e-4);
  }
}

}  // namespace
}  // namespace msp::test
