#pragma once

#include <vector>

#include "synth/finishes.h"
#include "synth/shapes.h"

namespace msp::synth {

// A vase, books, fruit and toys on a round table, against black. The table's top is centred on the origin.
class StillLife final : public World {
 public:
  static constexpr double kTableRadius = 1.6;

  explicit StillLife(Random& random);

  Lighting lighting() const override;
  std::optional<Surface> first_surface(const Ray& ray) const override;
  bool blocks(const Ray& ray) const override;

 private:
  struct Solid {
    Shape shape;
    Vec3d centre;
    Mat3d rotation;  // From the world to its own frame.
    double bounding_radius = 0;
    Finish finish = nullptr;
    Colour tint;

    // The normal is in the solid's own frame.
    std::optional<Hit> hit(const Ray& ray) const;
  };

  double openness(const Vec3d& position, const Vec3d& normal, const Solid& owner) const;

  Noise noise_;
  std::vector<Solid> solids_;  // The table first.
};

}  // namespace msp::synth
