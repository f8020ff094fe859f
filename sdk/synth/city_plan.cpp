#include "synth/city_plan.h"

#include <span>

#include "synth/random.h"

namespace msp::synth {
namespace {

constexpr Colour kWalls[] = {{0.62, 0.55, 0.42}, {0.42, 0.17, 0.11}, {0.5, 0.5, 0.5},   {0.72, 0.7, 0.64},
                             {0.55, 0.36, 0.2},  {0.25, 0.3, 0.36},  {0.66, 0.5, 0.25}, {0.33, 0.2, 0.15}};
constexpr Colour kRoofs[] = {{0.16, 0.16, 0.17}, {0.36, 0.35, 0.33}, {0.38, 0.13, 0.07},
                             {0.15, 0.3, 0.25},  {0.5, 0.48, 0.43},  {0.14, 0.18, 0.25}};
constexpr Colour kGlass[] = {{0.07, 0.11, 0.16}, {0.08, 0.19, 0.27}, {0.08, 0.16, 0.15}};
constexpr Colour kPaving[] = {{0.27, 0.25, 0.22}, {0.28, 0.18, 0.13}, {0.1, 0.18, 0.05}};
constexpr Colour kLeaves[] = {{0.05, 0.14, 0.03}, {0.09, 0.18, 0.03}, {0.04, 0.11, 0.045}, {0.2, 0.17, 0.03}};
constexpr Colour kPaints[] = {{0.7, 0.7, 0.7},   {0.5, 0.04, 0.03}, {0.04, 0.12, 0.42},
                              {0.3, 0.32, 0.35}, {0.7, 0.5, 0.04},  {0.04, 0.04, 0.05}};
constexpr Colour kGrass{0.11, 0.22, 0.045}, kBark{0.12, 0.08, 0.05};

class BlockPlanner {
 public:
  BlockPlanner(CityPlan& plan, const Vec3d& centre, std::uint64_t seed)
      : plan_(plan), centre_(centre), random_(seed) {}

  void plan() {
    if (chance(0.12)) {
      add_park();
    } else {
      add_buildings();
    }
    for (const Vec3d& outward : {Vec3d{1, 0, 0}, Vec3d{-1, 0, 0}, Vec3d{0, 0, 1}, Vec3d{0, 0, -1}}) {
      add_street_side(outward);
    }
  }

 private:
  bool chance(double probability) { return random_.between(0, 1) < probability; }

  Vec3f one_of(std::span<const Colour> palette) {
    const Colour colour = palette[random_.bits() % palette.size()];
    const Colour shift{random_.between(0.93, 1.07), random_.between(0.93, 1.07), random_.between(0.93, 1.07)};
    return cast<float>(colour * shift * random_.between(0.8, 1.2));
  }

  // Anywhere within `reach` of the origin, on the level.
  Vec3d offset_within(const Vec3d& reach) {
    return {random_.between(-reach.x, reach.x), 0, random_.between(-reach.z, reach.z)};
  }

  // `foot` is the middle of its underside, from the centre of the block.
  template <class S>
  void add(const S& shape, const Vec3d& foot, Look look) {
    look.salt = random_.bits();
    plan_.solids.push_back({shape, centre_ + foot + kUp * shape.half_extent().y});
    plan_.looks.push_back(look);
  }

  void add_tree(const Vec3d& foot, double radius) {
    const double trunk = random_.between(1, 2.5);
    add(Block{{0.3, trunk * 0.6, 0.3}}, foot, {.tint = cast<float>(kBark)});
    add(Ball{radius}, foot + kUp * trunk, {.kind = Look::Kind::foliage, .tint = one_of(kLeaves)});
  }

  void add_park() {
    plan_.lots.push_back({true, one_of({&kGrass, 1}), float(random_.between(6, 12))});
    for (int trees = int(random_.between(6, 14)); trees > 0; --trees) {
      const Vec3d foot = offset_within({kLotEdge - 2, 0, kLotEdge - 2});
      const double radius = random_.between(2, 4.5);
      if (chance(0.75)) {
        add_tree(foot, radius);
      } else {
        add(Drum{0.8 * radius, 0.2, 1.3 * radius}, foot,
            {.kind = Look::Kind::foliage, .tint = one_of(kLeaves)});
      }
    }
  }

  // One building, or two side by side.
  void add_buildings() {
    plan_.lots.push_back({false, one_of(kPaving)});
    Vec3d plot{kLotEdge, 0, kLotEdge};
    if (chance(0.5)) return add_building({}, plot);
    const int axis = chance(0.5) ? 0 : 2;
    const double divide = random_.between(-4, 4);
    for (const double side : {-1, 1}) {
      Vec3d foot;
      foot[axis] = (divide + side * kLotEdge) / 2;
      plot[axis] = (kLotEdge - side * divide) / 2;
      add_building(foot, plot);
    }
  }

  // `plot` is half the size of the ground that it may take.
  void add_building(Vec3d foot, const Vec3d& plot) {
    const Look look{.kind = Look::Kind::building,
                    .tint = one_of(kWalls),
                    .roof = one_of(kRoofs),
                    .glass = one_of(kGlass),
                    .bays_per_metre = float(1 / random_.between(3, 5)),
                    .storeys_per_metre = float(1 / random_.between(3.2, 4.2)),
                    .window_width = float(random_.between(0.45, 0.8)),
                    .window_height = float(random_.between(0.4, 0.65)),
                    .ribs_per_metre = float(chance(0.5) ? 0 : 1 / random_.between(2, 5))};
    const double draw = random_.between(0, 1);
    double height = mix(10.0, 60.0, draw * sqrt(draw));
    Vec3d half = plot * Vec3d{random_.between(0.75, 0.98), 0, random_.between(0.75, 0.98)};
    foot = foot + offset_within(plot - half);
    if (height > 25 && chance(0.6)) {  // A tower, set back on a base.
      const double base = height * random_.between(0.25, 0.7);
      add(Block{{half.x, base / 2, half.z}}, foot, look);
      const Vec3d tower = half * Vec3d{random_.between(0.55, 0.85), 0, random_.between(0.55, 0.85)};
      foot = foot + offset_within((half - tower) * 0.8) + kUp * base;
      half = tower;
      height -= base;
    }
    add(Block{{half.x, height / 2, half.z}}, foot, look);
    add_roof_plant(foot + kUp * height, half);
  }

  void add_roof_plant(const Vec3d& roof, const Vec3d& half_roof) {
    for (int count = int(random_.between(0, 3)); count > 0; --count) {
      const Vec3d half{half_roof.x * random_.between(0.15, 0.35), random_.between(0.6, 1.6),
                       half_roof.z * random_.between(0.15, 0.35)};
      const Vec3d foot = roof + offset_within((half_roof - half) * 0.8);
      const Look look{.tint = one_of(kWalls)};
      if (chance(0.75)) {
        add(Block{half}, foot, look);
      } else {
        add(Drum{min(half.x, half.z), min(half.x, half.z), half.y}, foot, look);
      }
    }
  }

  void add_street_side(const Vec3d& outward) {
    const Vec3d along{abs(outward.z), 0, abs(outward.x)}, across{along.z, 0, along.x};
    const bool is_avenue = chance(0.35);
    for (const double place : {-11, 0, 11}) {
      if (!is_avenue || chance(0.2)) continue;
      const Vec3d foot = outward * (kKerb - 0.6) + along * (place + random_.between(-2, 2));
      add_tree(foot, random_.between(1.6, 2.6));
    }
    for (const double place : {-12, -6, 0, 6, 12}) {
      if (chance(0.65)) continue;
      const Vec3d half = along * random_.between(2, 2.5) + across * 0.9 + Vec3d{0, 0.7, 0};
      const Vec3d foot = outward * (kKerb + 1.2) + along * (place + random_.between(-0.4, 0.4));
      add(Block{half}, foot, {.kind = Look::Kind::car, .tint = one_of(kPaints)});
    }
  }

  CityPlan& plan_;
  Vec3d centre_;
  Random random_;
};

}  // namespace

CityPlan plan_city(std::uint64_t seed, int blocks_across) {
  const std::uint64_t first_seed = seed * 0x9e3779b97f4a7c15;
  const double first_centre = (1 - blocks_across) * kBlockSide / 2;
  CityPlan plan;
  for (int row = 0; row < blocks_across; ++row) {
    for (int column = 0; column < blocks_across; ++column) {
      const Vec3d centre{first_centre + column * kBlockSide, 0, first_centre + row * kBlockSide};
      BlockPlanner(plan, centre, first_seed + (std::uint64_t(row + 1) << 32) + column).plan();
    }
  }
  return plan;
}

}  // namespace msp::synth
