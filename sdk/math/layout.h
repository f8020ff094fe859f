// How a page lies in memory: one row for each scalar attribute, and one lane of every row for each splat.
#pragma once

#include <array>
#include <cstdint>

#include "math/vector.h"

namespace msp {

inline constexpr std::uint32_t kPageSize = 256;
inline constexpr int kMaxShDegree = 3;

// For each colour channel, counting the base colour.
constexpr int sh_coefficients(int degree) { return (degree + 1) * (degree + 1); }

// Rows of SplatRows. Values mean what they do in a 3DGS PLY.
namespace row {
inline constexpr int position = 0;   // x y z, from the page's origin.
inline constexpr int log_scale = 3;  // ln sigma along the splat's three axes.
inline constexpr int opacity = 6;    // A logit.
inline constexpr int rotation = 7;   // w x y z, of any length.
inline constexpr int sh = 11;        // sh + 3 * coefficient + channel. Coefficient 0 is the base colour.
inline constexpr int higher_sh = sh + 3;
constexpr int count(int sh_degree) { return sh + 3 * sh_coefficients(sh_degree); }
// The two numbers of an Echo, which only a scene that was fitted to lidar has.
inline constexpr int echo = count(kMaxShDegree);
inline constexpr int end = echo + 2;
}  // namespace row

// Rows of OptimiserRows.
namespace optimiser_row {
// Each plus a row of SplatRows up to the base colour. The higher SH bands keep no moments.
inline constexpr int first_moment = 0, second_moment = row::higher_sh;
inline constexpr int updates = second_moment + row::higher_sh;  // Adam steps taken, for bias correction.
// Statistics since the page was made.
inline constexpr int views = updates + 1;   // Views that held the splat.
inline constexpr int weight = updates + 2;  // Its blend weight, summed over their pixels.
// How hard those pixels pull it this way and that: the summed size of their gradients by ln alpha, over its
// size on screen. It is high where one splat stands for detail that needs more.
inline constexpr int tension = updates + 3;
inline constexpr int count = updates + 4;
}  // namespace optimiser_row

// What every splat of a page stays within. While training it has slack, and the update enforces it.
struct PageBound {
  Vec3f min, max;  // Of the centres, from the page's origin.
  float max_log_scale = 0;
};

using Row = std::array<float, kPageSize>;

template <int Count>
struct alignas(64) Rows : std::array<Row, Count> {};

using SplatRows = Rows<row::end>;
using OptimiserRows = Rows<optimiser_row::count>;

using HalfRow = std::array<std::uint16_t, kPageSize>;  // The bits of IEEE halves.
inline constexpr float kLargestHalf = 65504;

// SplatRows as a job holds them, in every tier of memory: 150 bytes a splat.
struct PackedSplats {
  Rows<row::higher_sh> core;
  std::array<HalfRow, row::end - row::higher_sh> halves;  // The rest.
};

// What each PackedSplats of a trainer is the start of: 278 bytes a splat.
struct PackedState : PackedSplats {
  OptimiserRows optimiser;
};

}  // namespace msp
