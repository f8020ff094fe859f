#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "synth/shapes.h"

namespace msp::synth {

struct Solid {
  Shape shape;
  Vec3d centre;

  // `inverse` is the reciprocal of the ray's direction.
  MSP_HD std::optional<Hit> hit(const Ray& ray, const Vec3d& inverse) const {
    const Ray local{ray.origin - centre, ray.direction};
    if (const auto* block = std::get_if<Block>(&shape)) return block->hit(local.origin, inverse);
    if (const auto* ball = std::get_if<Ball>(&shape)) return ball->hit(local);
    if (const auto* turned = std::get_if<TurnedBlock>(&shape)) return turned->hit(local);
    return std::get<Drum>(shape).hit(local);
  }
};

// Finds what rays meet among many solids that stand on a row of squares of ground along x, at a cost that
// does not depend on their number. The row is centred on the origin, and no solid may overhang it or be
// sought below it.
class SolidGrid {
 public:
  struct Found {
    Hit hit;
    std::uint32_t solid = 0;
  };

  SolidGrid(std::vector<Solid> solids, double side, double cell_side, int squares = 1);

  const std::vector<Solid>& solids() const { return solids_; }
  std::optional<Found> first_hit(const Ray& ray) const;
  bool blocks(const Ray& ray) const;

 private:
  struct Entry {
    float height = 0;  // Of the solid's top, rounded up.
    float base = 0;    // Of its bottom, rounded down.
    std::uint32_t solid = 0;
  };

  template <class Visit>
  void walk(const Ray& ray, const Visit& visit) const;
  int column_at(double x) const;
  int row_at(double z) const;

  std::vector<Solid> solids_;
  int cells_across_, cells_along_;
  double half_side_, half_length_, cell_side_, cells_per_unit_, height_ = 0;
  std::vector<std::uint32_t> first_entries_;  // For each cell, in rows along x.
  std::vector<Entry> entries_;  // Each cell's solids from the tallest down, and then an end mark.
};

}  // namespace msp::synth
