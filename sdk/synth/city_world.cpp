#include "synth/city_world.h"

#include <algorithm>

#include "synth/city_finishes.h"
#include "synth/random.h"

namespace msp::synth {
namespace {

constexpr double kCellSide = kBlockSide / 4;
constexpr std::uint32_t kGroundPatch = 1, kFirstSolidPatch = 2, kPatchesPerSolid = 3;

// The streets see less of the sky than the roofs do.
double openness_at(const Vec3d& position) { return min(0.75 - 0.008 * position.y, 1.0); }

// Each face of a block has its own. So have the top and the side of a drum.
std::uint32_t patch_of(const Solid& solid, std::uint32_t index, const Vec3d& normal) {
  const bool is_side_x = std::holds_alternative<Block>(solid.shape) && normal.x != 0;
  return kFirstSolidPatch + kPatchesPerSolid * index + (normal.y == -1 ? 2 : is_side_x);
}

}  // namespace

CityWorld::CityWorld(std::uint64_t seed, int blocks_across, double pixel_angle)
    : blocks_across_(blocks_across),
      pixel_angle_(pixel_angle),
      ground_salt_(Random(seed).bits()),
      plan_(plan_city(seed, blocks_across)),
      grid_(std::move(plan_.solids), blocks_across * kBlockSide, kCellSide) {}

Lighting CityWorld::lighting() const {
  return {.to_sun = normalised(Vec3d{0.55, -1, -0.35}),
          .sun = {0.95, 0.87, 0.72},
          .above = {0.42, 0.48, 0.6},
          .below = {0.34, 0.31, 0.28}};
}

bool CityWorld::resolves_texture(const Ray& ray, const Hit& hit) const {
  constexpr double kLongestFootprint = 1;  // Of a pixel on the surface, in metres.
  return hit.distance * pixel_angle_ < -dot(ray.direction, hit.normal) * kLongestFootprint;
}

std::optional<Surface> CityWorld::ground(const Ray& ray) const {
  if (ray.direction.y <= 0 || ray.origin.y >= 0) return std::nullopt;
  const Hit hit{-ray.origin.y / ray.direction.y, kUp};
  const Vec3d position = ray.at(hit.distance) * Vec3d{1, 0, 1};
  const double x = position.x * (1 / kBlockSide) + blocks_across_ / 2.0;
  const double z = position.z * (1 / kBlockSide) + blocks_across_ / 2.0;
  if (min(x, z) < 0 || max(x, z) >= blocks_across_) return std::nullopt;
  const int column = int(x), row = int(z);
  const Colour colour =
      ground_colour(plan_.lots[row * blocks_across_ + column], (x - column - 0.5) * kBlockSide,
                    (z - row - 0.5) * kBlockSide, position, ground_salt_);
  return Surface{
      position, kUp, {colour}, openness_at(position), resolves_texture(ray, hit) ? kGroundPatch : 0};
}

Surface CityWorld::solid_surface(const Ray& ray, const Hit& hit, std::uint32_t index) const {
  const Solid& solid = grid_.solids()[index];
  const Vec3d position = ray.at(hit.distance);
  return Surface{position,
                 hit.normal,
                 {solid_colour(solid.shape, plan_.looks[index], position - solid.centre, hit.normal)},
                 openness_at(position),
                 resolves_texture(ray, hit) ? patch_of(solid, index, hit.normal) : 0};
}

std::optional<Surface> CityWorld::first_surface(const Ray& ray) const {
  const auto found = grid_.first_hit(ray);
  if (!found) return ground(ray);
  return solid_surface(ray, found->hit, found->solid);
}

std::optional<Surface> CityWorld::surface_on(std::uint32_t smooth_patch, const Ray& ray) const {
  if (smooth_patch == kGroundPatch) return ground(ray);
  const std::uint32_t index = (smooth_patch - kFirstSolidPatch) / kPatchesPerSolid;
  const auto hit = grid_.solids()[index].hit(ray, reciprocal(ray.direction));
  if (!hit) return first_surface(ray);
  return solid_surface(ray, *hit, index);
}

}  // namespace msp::synth
