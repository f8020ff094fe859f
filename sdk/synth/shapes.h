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

inline Vec3d reciprocal(const Vec3d& v) { return {1 / v.x, 1 / v.y, 1 / v.z}; }

struct Ball {
  double radius = 1;

  double bounding_radius() const { return radius; }
  Vec3d half_extent() const { return {radius, radius, radius}; }

  std::optional<Hit> hit(const Ray& ray) const {
    const double closest = -dot(ray.origin, ray.direction);
    const double half_chord2 = radius * radius - dot(ray.origin, ray.origin) + closest * closest;
    if (half_chord2 < 0) return std::nullopt;
    const double distance = closest - sqrt(half_chord2);
    if (distance <= 0) return std::nullopt;
    return Hit{distance, ray.at(distance) * (1 / radius)};
  }
};

struct Block {
  Vec3d half_size;

  double bounding_radius() const { return length(half_size); }
  Vec3d half_extent() const { return half_size; }

  std::optional<Hit> hit(const Ray& ray) const { return hit(ray.origin, reciprocal(ray.direction)); }

  // For a ray that is tried on many blocks. `inverse` is the reciprocal of its direction.
  std::optional<Hit> hit(const Vec3d& origin, const Vec3d& inverse) const {
    const Vec3d low = (half_size * -1.0 - origin) * inverse, high = (half_size - origin) * inverse;
    const Vec3d entries = min(low, high), exits = max(low, high);
    const double entry = max_element(entries), exit = min(min(exits.x, exits.y), exits.z);
    if (!(entry > 0 && entry < exit)) return std::nullopt;
    if (entry == entries.x) return Hit{entry, {-std::copysign(1.0, inverse.x), 0, 0}};
    if (entry == entries.y) return Hit{entry, {0, -std::copysign(1.0, inverse.y), 0}};
    return Hit{entry, {0, 0, -std::copysign(1.0, inverse.z)}};
  }
};

// A block that is turned about the vertical, so that its own x lies along (cosine, 0, sine).
struct TurnedBlock {
  Vec3d half_size;
  double cosine = 1, sine = 0;

  double bounding_radius() const { return length(half_size); }
  Vec3d half_extent() const {
    const auto& [x, y, z] = half_size;
    return {abs(cosine) * x + abs(sine) * z, y, abs(sine) * x + abs(cosine) * z};
  }
  Vec3d to_own(const Vec3d& v) const { return {cosine * v.x + sine * v.z, v.y, cosine * v.z - sine * v.x}; }

  std::optional<Hit> hit(const Ray& ray) const {
    const std::optional<Hit> own = Block{half_size}.hit({to_own(ray.origin), to_own(ray.direction)});
    if (!own) return std::nullopt;
    const Vec3d& n = own->normal;
    return Hit{own->distance, {cosine * n.x - sine * n.z, n.y, cosine * n.z + sine * n.x}};
  }
};

// An upright cylinder, cone or anything between.
struct Drum {
  double bottom_radius = 1, top_radius = 1, half_height = 1;

  double bounding_radius() const { return std::hypot(max(bottom_radius, top_radius), half_height); }
  Vec3d half_extent() const {
    return {max(bottom_radius, top_radius), half_height, max(bottom_radius, top_radius)};
  }

  std::optional<Hit> hit(const Ray& ray) const;
};

using Shape = std::variant<Ball, Block, TurnedBlock, Drum>;

}  // namespace msp::synth
