// Made-up scenes in the reference's terms, and their translation into the SDK's.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "core/image.h"
#include "reference/loss.h"
#include "scene/source.h"

namespace msp::test {

using Splats = std::vector<reference::Splat>;

struct Range {
  double low = 0, high = 0;
};

class Random {
 public:
  explicit Random(std::uint64_t seed) : bits_(seed) {}
  // The same on every standard library, which std::uniform_real_distribution is not.
  double in(Range range) { return range.low + (range.high - range.low) * double(bits_() >> 11) * 0x1p-53; }

 private:
  std::mt19937_64 bits_;
};

// The distance between the IEEE halves on either side of a value, and the nearer of them.
double half_spacing(double value);
double nearest_half(double value);

// A camera that is off every axis, with pixels that are not square, over a coloured background.
reference::View oblique_view(int width, int height);
reference::View turned_to(reference::View view, const Vec3d& eye, const Vec3d& target);

struct Scatter {
  int count = 1;
  Range u{0, 1}, v{0, 1};  // Of the centres, as shares of the image's size.
  Range depth{2, 6};
  Range sigma{0.7, 5};  // Pixels, drawn for each axis.
  Range opacity{0.1, 0.9};
};

// Splats in no order, evenly spaced in depth so that rounding cannot swap two of them. All 16 SH coefficients
// are set, the higher bands to halves, and some colours come out below 0 or above 1.
Splats scatter(const reference::View& view, const Scatter& shape, std::uint64_t seed = 1);

inline Splats operator+(Splats a, const Splats& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// Nudges opacities until the picture has no close calls, so that its gradients hold in float too.
Splats without_close_calls(Splats splats, const reference::View& view);

// A partly transparent photo that resembles the picture, but nowhere enough for the sign of their difference
// to be in doubt.
Image photo_near(const reference::Picture& picture, const reference::View& view);

Image grey_photo(const reference::View& view, std::uint8_t grey);

Camera camera_of(const reference::View& view);
Appearance appearance_of(const reference::View& view);
reference::Photo photo_of(const Image& image);
// In the world.
Splats splats_of(const std::vector<Page>& pages);

struct Paging {
  std::vector<std::uint32_t> counts{kPageSize};     // Of successive pages, over and over.
  float slack = 1;                                  // Of the bounds, in both position and log scale.
  std::vector<std::size_t> regions{kPagesPerTile};  // The pages of successive regions, over and over.
};

// Keeps the splats in order.
std::vector<Page> pages_of(const Splats& splats, const Paging& paging);

}  // namespace msp::test
