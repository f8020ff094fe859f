// What the ray tracer needs to know of a procedural scene.
#pragma once

#include <cstdint>
#include <optional>

#include "math/vector.h"

namespace msp::synth {

// As in COLMAP models, which viewers show with +y down.
inline constexpr Vec3d kUp{0, -1, 0};

using Colour = Vec3d;  // Red, green and blue, in proportion to the light.

template <class T>
T mix(const T& from, const T& to, double share) {
  return from + (to - from) * share;
}

// Rises from 0 to 1 as x passes zero, over `width` on either side.
inline double rise(double x, double width) { return clamp(0.5 + x * (0.5 / width), 0.0, 1.0); }

struct Ray {
  Vec3d origin;
  Vec3d direction;  // Of unit length.

  Vec3d at(double distance) const { return origin + direction * distance; }
};

struct Material {
  Colour diffuse;
  Colour mirror;         // The share of light that it reflects like a mirror, seen head on.
  double highlight = 0;  // How bright the sun's reflection is.
};

struct Surface {
  Vec3d position, normal;
  Material material;
  double openness = 1;  // The share of the ambient light that reaches it.
  // Names a stretch of surface whose colour changes too gently to need anti-aliasing. 0 promises nothing.
  std::uint32_t smooth_patch = 0;
};

struct Lighting {
  Vec3d to_sun;  // Of unit length.
  Colour sun;
  Colour above, below;  // Ambient light, which glossy surfaces also reflect.
};

// Every method is thread-safe.
class World {
 public:
  virtual ~World() = default;

  // How many rays are spent on a pixel that lies on an edge. It is odd.
  virtual int edge_samples() const { return 5; }
  virtual Lighting lighting() const = 0;
  virtual std::optional<Surface> first_surface(const Ray& ray) const = 0;
  // The same, for a ray that is expected to meet this smooth patch first, which saves a search.
  virtual std::optional<Surface> surface_on(std::uint32_t /*smooth_patch*/, const Ray& ray) const {
    return first_surface(ray);
  }
  virtual bool blocks(const Ray& ray) const = 0;
  // What a camera sees in a direction where there is nothing.
  virtual Colour sky(const Vec3d& /*direction*/) const { return {}; }
};

}  // namespace msp::synth
