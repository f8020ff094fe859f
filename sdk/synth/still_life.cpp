#include "synth/still_life.h"

#include <algorithm>
#include <numbers>
#include <span>

namespace msp::synth {

StillLife::StillLife(Random& random) : noise_(random) {
  constexpr double kTurn = 2 * std::numbers::pi;
  constexpr int kGroups = 7;
  constexpr Colour kCobalt{0.015, 0.05, 0.42}, kGold{0.95, 0.62, 0.17}, kRed{0.68, 0.03, 0.03};

  // Solids stand in groups, each about a spot on the table.
  Vec3d spot;
  double bearing = random.between(0, kTurn);
  const auto next_spot = [&](double distance) {
    bearing += kTurn / kGroups;
    const double angle = bearing + random.between(-0.06, 0.06);
    spot = Vec3d{std::cos(angle), 0, std::sin(angle)} * (distance + random.between(-0.04, 0.04));
  };
  const auto add = [&](const Shape& shape, double height, Finish finish, Colour tint, Vec3d offset = {}) {
    const double yaw = random.between(0, kTurn), c = std::cos(yaw), s = std::sin(yaw);
    solids_.push_back({shape,
                       spot + offset + kUp * height,
                       {{c, 0, s}, {0, 1, 0}, {-s, 0, c}},
                       std::visit([](const auto& solid) { return solid.bounding_radius(); }, shape),
                       finish,
                       tint});
  };

  add(Drum{kTableRadius - 0.05, kTableRadius, 0.06}, -0.06, inlaid_wood, {0.36, 0.17, 0.065});

  add(Drum{0.26, 0.17, 0.05}, 0.05, metal, kGold);
  add(Ball{0.42}, 0.47, porcelain, kCobalt);
  add(Drum{0.11, 0.19, 0.17}, 1.03, porcelain, kCobalt);
  add(Drum{0.215, 0.215, 0.02}, 1.22, metal, kGold);
  add(Ball{0.07}, 1.3, metal, kGold);

  next_spot(0.98);
  add(Drum{0.17, 0.04, 0.05}, 0.05, metal, kGold);
  add(Ball{0.28}, 0.37, globe, {0.01, 0.1, 0.4});

  next_spot(1.02);
  add(Ball{0.13}, 0.13, peel, {0.9, 0.24, 0.01}, {0.15, 0, 0});
  add(Ball{0.125}, 0.125, peel, {0.9, 0.3, 0.01}, {-0.08, 0, 0.13});
  add(Ball{0.1}, 0.1, peel, {0.3, 0.5, 0.02}, {-0.07, 0, -0.12});

  next_spot(0.98);
  add(Drum{0.23, 0.015, 0.34}, 0.34, spiral, kRed);
  add(Ball{0.05}, 0.71, metal, kGold);

  next_spot(1.0);
  add(Ball{0.22}, 0.22, marble, {0.01, 0.2, 0.11});

  next_spot(0.95);
  add(Block{kBookHalfSize}, kBookHalfSize.y, book, {0.02, 0.14, 0.25});
  add(Block{kBookHalfSize}, 3 * kBookHalfSize.y, book, {0.35, 0.02, 0.04});
  add(Ball{0.1}, 4 * kBookHalfSize.y + 0.1, peel, {0.85, 0.62, 0.03});

  next_spot(1.05);
  add(Ball{0.18}, 0.18, metal, {0.85, 0.87, 0.9});

  next_spot(1.0);
  add(Block{{0.19, 0.19, 0.19}}, 0.19, chequers, {0.01, 0.3, 0.33});
  add(Block{{0.11, 0.11, 0.11}}, 0.49, chequers, {0.85, 0.35, 0.02});
}

Lighting StillLife::lighting() const {
  return {.to_sun = normalised(Vec3d{0.55, -0.9, -0.4}),
          .sun = {1.25, 1.13, 0.95},
          .above = {0.62, 0.68, 0.8},
          .below = {0.3, 0.23, 0.18}};
}

std::optional<Hit> StillLife::Solid::hit(const Ray& ray) const {
  const Vec3d offset = ray.origin - centre;
  const double closest = min(dot(offset, ray.direction), 0.0);
  if (dot(offset, offset) - closest * closest > bounding_radius * bounding_radius) return std::nullopt;
  const Ray local{rotation * offset, rotation * ray.direction};
  return std::visit([&](const auto& solid) { return solid.hit(local); }, shape);
}

std::optional<Surface> StillLife::first_surface(const Ray& ray) const {
  Hit first{HUGE_VAL};
  const Solid* owner = nullptr;
  for (const Solid& solid : solids_) {
    if (const auto hit = solid.hit(ray); hit && hit->distance < first.distance) {
      first = *hit;
      owner = &solid;
    }
  }
  if (owner == nullptr) return std::nullopt;
  const Vec3d position = ray.at(first.distance), normal = first.normal * owner->rotation;
  return Surface{position, normal,
                 owner->finish(owner->rotation * (position - owner->centre), owner->tint, noise_),
                 openness(position, normal, *owner)};
}

bool StillLife::blocks(const Ray& ray) const {
  return std::ranges::any_of(solids_, [&](const Solid& solid) { return solid.hit(ray).has_value(); });
}

// Each thing on the table hides roughly as much of the sky as a ball of its size.
double StillLife::openness(const Vec3d& position, const Vec3d& normal, const Solid& owner) const {
  double open = 1;
  for (const Solid& solid : std::span(solids_).subspan(1)) {
    const Vec3d offset = solid.centre - position;
    const double distance2 = dot(offset, offset), rise = dot(offset, normal);
    if (&solid == &owner || rise <= 0) continue;
    const double hidden = solid.bounding_radius * rise / distance2;
    open *= 1 - min(1.2 * hidden * hidden, 0.8);
  }
  return open;
}

}  // namespace msp::synth
