#include "synth/shapes.h"

namespace msp::synth {

std::optional<Hit> Drum::hit(const Ray& ray) const {
  const auto& [o, d] = ray;
  // The radius at y is middle + slope * y.
  const double middle = (bottom_radius + top_radius) / 2;
  const double slope = (bottom_radius - top_radius) / (2 * half_height);

  const double cap_y = -std::copysign(half_height, d.y), cap_radius = middle + slope * cap_y;
  const double to_cap = (cap_y - o.y) / d.y;
  const Vec3d on_cap = ray.at(to_cap);
  if (to_cap > 0 && on_cap.x * on_cap.x + on_cap.z * on_cap.z <= cap_radius * cap_radius) {
    return Hit{to_cap, {0, cap_y / half_height, 0}};
  }

  // The side is where a t^2 + 2 b t + c = 0, and the ray enters where that falls.
  const double radius = middle + slope * o.y, widening = slope * d.y;
  const double a = d.x * d.x + d.z * d.z - widening * widening;
  const double b = o.x * d.x + o.z * d.z - radius * widening;
  const double c = o.x * o.x + o.z * o.z - radius * radius;
  if (b * b < a * c) return std::nullopt;
  const double to_side = c / (sqrt(b * b - a * c) - b);
  const Vec3d p = ray.at(to_side);
  if (to_side > 0 && abs(p.y) <= half_height) {
    return Hit{to_side, normalised(Vec3d{p.x, -slope * (middle + slope * p.y), p.z})};
  }
  return std::nullopt;
}

}  // namespace msp::synth
