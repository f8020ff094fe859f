// Where the buildings, trees and cars of the synthetic city stand. Lengths are in metres.
#pragma once

#include <cstdint>
#include <vector>

#include "synth/solid_grid.h"

namespace msp::synth {

// From the centre of a block: its lot, then the pavement, then the road up to the middle of the street.
inline constexpr double kLotEdge = 17, kKerb = 19.5, kBlockSide = 50;

struct Look {
  enum class Kind : std::uint8_t { building, plain, foliage, car };

  Kind kind = Kind::plain;
  std::uint32_t salt = 0;  // Picks its noise.
  Vec3f tint;
  // The rest is for buildings.
  Vec3f roof, glass;
  float bays_per_metre = 0, storeys_per_metre = 0;
  float window_width = 0, window_height = 0;  // As shares of a bay and of a storey.
  float ribs_per_metre = 0;                   // Across the roof.
};

struct Lot {
  bool is_park = false;
  Vec3f tint;
  float path_radius = 0;  // Of a park's ring.
};

struct CityPlan {
  std::vector<Lot> lots;  // In rows along x.
  std::vector<Solid> solids;
  std::vector<Look> looks;  // One for each solid.
};

// The city is centred on the origin. A block depends only on the seed and on its row and column.
CityPlan plan_city(std::uint64_t seed, int blocks_across);

}  // namespace msp::synth
