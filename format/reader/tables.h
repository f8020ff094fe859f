// Checks and decodes the tables inside chunks.
#pragma once

#include "format/tile_generated.h"
#include "mscene.h"

namespace mscene {

inline void require(bool holds, const char* fault) {
  if (!holds) throw Refusal(Refusal::corrupt, fault);
}

template <class Vector>
Point point_of(const Vector& v) {
  return {v.x(), v.y(), v.z()};
}

// False for NaN.
inline bool in_order(const Point& low, const Point& middle, const Point& high) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!(low[axis] <= middle[axis] && middle[axis] <= high[axis])) return false;
  }
  return true;
}

inline constexpr double kMostCoordinate = 1e18;

inline bool within(const Point& point, double limit = kMostCoordinate) {
  return in_order({-limit, -limit, -limit}, point, {limit, limit, limit});
}

std::vector<Entry> decode_root(const fb::Root& root);
std::vector<Entry> decode_index(const fb::Index& index, const Entry& parent);
Tile decode_tile(const fb::Tile& tile, const Entry& entry, int most_sh_degree);
Rows decode_optimiser(const fb::Optimiser& optimiser, const Entry& entry);

}  // namespace mscene
