// What stands along the synthetic street.
#pragma once

#include <cstdint>
#include <vector>

#include "synth/road.h"
#include "synth/solid_grid.h"

namespace msp::synth {

inline constexpr double kShopHeight = 3.8, kStoreyHeight = 3;

struct StreetLook {
  enum class Kind : std::uint8_t { plain, pavement, house, awning, foliage, sign };

  Kind kind = Kind::plain;
  Colour tint, accent;
  std::uint32_t salt = 0;
};

struct StreetPlan {
  // No solid is further than this from the x axis, or beyond the street's ends.
  static constexpr double kReach = Road::kSwing + 32;

  std::vector<Solid> solids;  // Along the ray tracer's axes.
  std::vector<StreetLook> looks;
};

// From one place along the road to another.
StreetPlan plan_street(const Road& road, double from, double to, Random& random);

}  // namespace msp::synth
