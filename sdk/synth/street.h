// What rays meet in the synthetic street. They and the results are in the drive's world, with z up.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "synth/street_traffic.h"
#include "synth/timed_rays.h"

namespace msp::synth {

struct Contact {
  Hit hit;
  Coat coat;
  std::uint32_t body = 0;  // One more than the index of an actor, or 0.
};

// All that stands still. It runs on for some way before 0 and after `length`.
class Street {
 public:
  Street(const Road& road, double length, Random& random);

  std::optional<Contact> first_contact(const Ray& ray) const;
  bool blocks(const Ray& ray) const { return grid_.blocks(in_grid(ray)); }
  Colour sky(const Vec3d& direction) const { return sky_colour(to_tracer(direction), noise_); }

 private:
  Ray in_grid(const Ray& ray) const { return {to_tracer(ray.origin) - middle_, to_tracer(ray.direction)}; }

  Road road_;
  Noise noise_;
  Vec3d middle_;     // Of the grid.
  StreetPlan plan_;  // Its solids have moved to the grid.
  SolidGrid grid_;
};

// The street with the actors that are there at one time, as they move for a short while around it.
class BusyStreet {
 public:
  // It leaves out the bodies in `without`. The street and the figures must outlive it.
  BusyStreet(const Street& street, const Cast& cast, double time, double duration,
             std::span<const std::uint32_t> without = {});

  std::optional<Contact> first_contact(const Ray& ray, double time) const;
  Rgba8 colour_along(const Ray& ray, double time) const;

 private:
  class Moment;
  struct Mover {
    // Of an upright cylinder that it stays within.
    Vec3d centre;
    double radius;
    std::uint32_t body;
    const Figure* figure;
    PoseTable poses;
  };

  std::optional<Contact> first_actor(const Ray& ray, double time, double limit) const;

  const Street& street_;
  std::vector<Mover> movers_;  // By the x of their centres.
  double most_radius_ = 0;
};

}  // namespace msp::synth
