// Convex solids, each about its own origin. hit() finds where a ray from outside enters one.
#pragma once

#include <optional>
#include <variant>

#include "synth/world.h"

namespace msp::synth {

struct Hit {
  double distance = 0;
  Vec3d normal;
};

struct Ball {
  double radius = 1;

  double bounding_radius() const { return radius; }
  std::optional<Hit> hit(const Ray& ray) const;
};

struct Block {
  Vec3d half_size;

  double bounding_radius() const { return length(half_size); }
  std::optional<Hit> hit(const Ray& ray) const;
};

// An upright cylinder, cone or anything between.
struct Drum {
  double bottom_radius = 1, top_radius = 1, half_height = 1;

  double bounding_radius() const { return std::hypot(max(bottom_radius, top_radius), half_height); }
  std::optional<Hit> hit(const Ray& ray) const;
};

using Shape = std::variant<Ball, Block, Drum>;

}  // namespace msp::synth
