// The rigid bodies of the synthetic street's actors, in their own frames: x forward, y left and z up, about
// the middle of their boxes.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "synth/street_finishes.h"

namespace msp::synth {

// A convex solid: the points with dot(normal, point) <= offset for every face.
struct Hull {
  struct Face {
    Vec3d normal;
    double offset = 0;
  };
  std::vector<Face> faces;

  std::optional<Hit> hit(const Ray& ray) const;
};

// A drum whose axis is z.
struct Limb {
  Drum drum;

  std::optional<Hit> hit(const Ray& ray) const;
};

struct Figure {
  struct Part;
  // `p` is from the part's origin.
  using Paint = Coat (*)(const Figure& figure, const Part& part, const Vec3d& p, const Vec3d& normal);
  struct Part {
    std::variant<Hull, Limb, Drum, Ball> shape;
    Vec3d origin;
    Paint paint = nullptr;
    Colour tint;
  };
  struct Found {
    Hit hit;
    const Part* part = nullptr;
  };

  Vec3d size;  // Of a box that holds it.
  std::vector<Part> parts;
  std::uint32_t salt = 0;

  std::optional<Found> first_hit(const Ray& ray) const;
};

inline constexpr double kTallestFigure = 1.9;

Figure make_car(Random& random);
Figure make_walker(Random& random);

}  // namespace msp::synth
