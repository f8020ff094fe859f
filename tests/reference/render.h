// A slow, plain renderer of 3D Gaussian splats in double precision: no tiles, no pages and no radius cut.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <set>
#include <vector>

namespace reference {

using Triple = std::array<double, 3>;
using Matrix = std::array<Triple, 3>;  // Rows.

// Where each parameter of a splat begins. Values mean what they do in a 3DGS PLY.
inline constexpr int kPosition = 0;
inline constexpr int kLogScale = 3;
inline constexpr int kOpacity = 6;   // A logit.
inline constexpr int kRotation = 7;  // w x y z, of any length but zero.
inline constexpr int kSh = 11;       // + 3 * coefficient + channel.
constexpr int parameter_count(int sh_degree) { return kSh + 3 * (sh_degree + 1) * (sh_degree + 1); }

using Splat = std::array<double, parameter_count(3)>;

// A camera, and how it draws.
struct View {
  int width = 0, height = 0;
  double fx = 1, fy = 1, cx = 0, cy = 0;  // The top-left pixel's centre is (0.5, 0.5).
  Matrix rotation{};                      // The camera's right, down and forward.
  Triple position{};

  int sh_degree = 0;
  bool antialiased = false;
  Triple background{};
  double near_plane = 0;
  // If it is no pinhole: the pixel of a point in its frame. It has no guard band.
  std::function<std::array<double, 2>(const Triple&)> lens;
  bool sorts_by_distance = false, is_parallel = false;
  bool wraps = false;  // Whether the image's left and right edges meet.
};

struct Pixel {
  Triple colour{};
  double alpha = 0;
  double depth = 0;  // The blend-weighted mean; 0 where nothing is drawn.
  // The depths at which alpha reaches a hair under and a hair over a half; 0 if it does not.
  std::array<double, 2> median_depths{};
  // The blend weight that hangs on close calls: cut-offs that rounding to float could decide the other way.
  double doubt = 0;
};

struct Picture {
  std::vector<Pixel> pixels;          // Rows from the top.
  std::vector<double> weights;        // Each splat's blend weight, summed over the pixels.
  std::set<std::size_t> close_calls;  // Splats that come close to a cut-off or the alpha clamp at some pixel.
  std::size_t deepest_blend = 0;      // The most splats blended at one pixel.
};

// The real spherical harmonics to degree 3 at a unit vector, in the order and with the signs of a 3DGS PLY.
std::array<double, 16> sh_basis(const Triple& direction);

// Splats at equal depth blend in the order of the list.
Picture render(const std::vector<Splat>& splats, const View& view);

}  // namespace reference
