// What maintenance does to one splat.
#pragma once

#include "math/layout.h"
#include "math/quaternion.h"

namespace msp {

// What a splat needs to be kept.
struct Pruning {
  float least_opacity = 0;  // A logit.
  bool prunes_hidden = false;
  float least_weight = 0;  // If so: in pixels, for each view that has held it.
};

// Each half of a split lies `offset` sigmas along the longest axis, and has these factors on its sigmas and
// its opacity.
struct Halving {
  float offset = 0, long_axis = 1, short_axes = 1, opacity = 1;
};

inline constexpr float kPruned = -1;

// At least 0, or kPruned.
MSP_HD float surviving_tension(const PackedState& page, std::uint32_t lane, const Pruning& pruning) {
  const auto statistic = [&](int row) { return page.optimiser[row][lane]; };
  const bool is_solid = page.core[row::opacity][lane] >= pruning.least_opacity;
  const bool is_seen =
      statistic(optimiser_row::weight) > pruning.least_weight * statistic(optimiser_row::views);
  const float tension = statistic(optimiser_row::tension);
  return is_solid && (is_seen || !pruning.prunes_hidden) ? (tension > 0 ? tension : 0) : kPruned;
}

// All that decides a splat's page.
struct Placement {
  Vec3d position;  // Finite.
  float max_log_scale = 0;
};

// Splats count as unusually large when their sigma is this many times the median, as a natural log.
inline constexpr float kLargeLogRatio = 2.8F;

MSP_HD Vec3f vector_at(const PackedSplats& page, int row, std::uint32_t lane) {
  return {page.core[row][lane], page.core[row + 1][lane], page.core[row + 2][lane]};
}

MSP_HD Placement placement_of(const PackedSplats& page, const Vec3d& origin, std::uint32_t lane) {
  return {origin + cast<double>(vector_at(page, row::position, lane)),
          max_element(vector_at(page, row::log_scale, lane))};
}

// An origin for a page with these centres. Positions that were floats in the world are exact about it.
MSP_HD Vec3d page_origin(const Box& centres) {
  Vec3d origin;
  for (int axis = 0; axis < 3; ++axis) {
    // A multiple of a power of two that lies between zero and every centre: subtracting it drops high bits
    // only.
    const double nearest = clamp(0.0, centres.min[axis], centres.max[axis]);
    int exponent = 0;
    std::frexp(max(centres.size()[axis], abs(nearest) * 0x1p-22), &exponent);
    origin[axis] = std::ldexp(std::trunc(std::ldexp(nearest, -exponent)), exponent);
  }
  return origin;
}

// The placements of some splats, taken together.
struct Gathering {
  Box centres;
  float max_log_scale = -HUGE_VALF;

  MSP_HD void include(const Gathering& other) {
    centres.include(other.centres);
    max_log_scale = max(max_log_scale, other.max_log_scale);
  }
  MSP_HD void include(const Placement& splat) {
    include({{splat.position, splat.position}, splat.max_log_scale});
  }
  MSP_HD PageBound bound_about(const Vec3d& origin) const {
    return {cast<float>(centres.min - origin), cast<float>(centres.max - origin), max_log_scale};
  }
};

// Puts the splat in this lane at a position from its new page's origin. A `side` of -1 or 1 also turns it
// into that half of itself. The two lie side by side along its longest axis.
MSP_HD void settle(PackedSplats& page, std::uint32_t lane, Vec3f position, int side, const Halving& halving) {
  const auto at = [&](int row) -> float& { return page.core[row][lane]; };
  if (side != 0) {
    const Vec3f log_scale = vector_at(page, row::log_scale, lane);
    const float longest = max_element(log_scale);
    const int long_axis = log_scale.x == longest ? 0 : (log_scale.y == longest ? 1 : 2);
    Vec3f offset;
    offset[long_axis] = float(side) * halving.offset * std::exp(longest);
    const Quat<float> rotation{at(row::rotation), at(row::rotation + 1), at(row::rotation + 2),
                               at(row::rotation + 3)};
    position = position + rotation_matrix(rotation) * offset;
    for (int axis = 0; axis < 3; ++axis) {
      at(row::log_scale + axis) += std::log(axis == long_axis ? halving.long_axis : halving.short_axes);
    }
    at(row::opacity) = logit(sigmoid(at(row::opacity)) * halving.opacity);
  }
  for (int axis = 0; axis < 3; ++axis) at(row::position + axis) = position[axis];
}

}  // namespace msp
