#include "synth/benchmark_city.h"

#include <algorithm>
#include <numbers>

#include "scene/paging.h"
#include "synth/random.h"

namespace msp {
namespace {

using synth::Random;

// Metres.
constexpr double kHalfBlock = 25, kHalfBuilding = 15, kLowestRoof = 10, kHighestRoof = 60;
constexpr float kSigmaAlong = 0.5F, kSigmaAcross = 0.05F;
constexpr float kLogSigmaSpread = 0.3F;
// Of a splat that is 8.6 deviations wide of the mean, which is the most that doubles can give.
constexpr double kReach = 23;
constexpr std::size_t kTileSplats = 5000, kTilePages = pages_for(kTileSplats);

// Lists the blocks of a rectangle by halving it again and again, so that runs of the list are compact.
void list_blocks(const Vec3d& corner, int columns, int rows, Random& random, std::vector<Vec3d>& roofs) {
  if (columns == 1 && rows == 1) {
    // A float, so that pages hold it exactly.
    const auto height = float(random.between(kLowestRoof, kHighestRoof));
    roofs.push_back(corner + Vec3d{kHalfBlock, -height, kHalfBlock});
    return;
  }
  const int left = columns >= rows ? columns / 2 : 0, near = columns >= rows ? 0 : rows / 2;
  list_blocks(corner, left != 0 ? left : columns, near != 0 ? near : rows, random, roofs);
  list_blocks(corner + Vec3d{double(left), 0, double(near)} * (2 * kHalfBlock), columns - left, rows - near,
              random, roofs);
}

// From a block's middle to the outer edge of one of its two tiles, along x.
double outwards(std::uint64_t tile) { return tile % 2 == 0 ? -1 : 1; }

// An axis-aligned rectangle.
struct Surface {
  Vec3d corner, extent;
  int normal_axis = 0;

  double area() const { return abs(extent[(normal_axis + 1) % 3] * extent[(normal_axis + 2) % 3]); }
};

// The ground, which goes on under the building, then the roof and three walls.
std::array<Surface, 5> surfaces_of(const Vec3d& roof, double side) {
  const double half = side * kHalfBuilding, whole = 2 * kHalfBuilding, height = -roof.y;
  const Vec3d eave = roof - Vec3d{0, 0, kHalfBuilding};
  return {{{{roof.x, 0, roof.z - kHalfBlock}, {side * kHalfBlock, 0, 2 * kHalfBlock}, 1},
           {eave, {half, 0, whole}, 1},
           {eave, {half, height, 0}, 2},
           {eave + Vec3d{0, 0, whole}, {half, height, 0}, 2},
           {eave + Vec3d{half, 0, 0}, {0, height, whole}, 0}}};
}

Splat random_splat(const Surface& surface, Random& random) {
  const auto between = [&](double low, double high) { return float(random.between(low, high)); };
  const int first = (surface.normal_axis + 1) % 3, second = (surface.normal_axis + 2) % 3;
  Splat splat{.position = surface.corner, .rotation = {1, 0, 0, 0}};
  for (const int axis : {first, second}) splat.position[axis] += random.between(0, surface.extent[axis]);

  // Box and Muller's pair of normal values.
  const float radius = kLogSigmaSpread * std::sqrt(-2 * std::log(between(1, 0)));
  const float angle = between(0, 2 * std::numbers::pi);
  splat.log_scale[first] = std::log(kSigmaAlong) + radius * std::cos(angle);
  splat.log_scale[second] = std::log(kSigmaAlong) + radius * std::sin(angle);
  splat.log_scale[surface.normal_axis] = std::log(kSigmaAcross);

  const float opacity = between(0.3, 0.99);
  splat.opacity = std::log(opacity / (1 - opacity));
  for (std::size_t k = 0; k < splat.sh.size(); ++k) {
    const double limit = k == 0 ? 1 : 0.05;
    splat.sh[k] = {between(-limit, limit), between(-limit, limit), between(-limit, limit)};
  }
  return splat;
}

}  // namespace

BenchmarkCity::BenchmarkCity(std::uint64_t splats, std::uint64_t seed) : seed_(seed) {
  const int side = std::max(1, int(std::lround(std::sqrt(double(splats) / (2 * kTileSplats)))));
  Random random(seed);
  list_blocks(Vec3d{-kHalfBlock, 0, -kHalfBlock} * double(side), side, side, random, roofs_);
  summary_ = {.appearance = {.sh_degree = kMaxShDegree},
              .splats = 2 * roofs_.size() * kTileSplats,
              .tiles = 2 * roofs_.size()};
  for (std::uint64_t index = 0; index < summary_.tiles; ++index) {
    summary_.centres.include(BenchmarkCity::tile(index).centres);
  }
}

TileSummary BenchmarkCity::tile(std::uint64_t index) const {
  const Vec3d& roof = roofs_[index / 2];
  TileSummary tile{.splats = kTileSplats, .reach = kReach};
  tile.centres.include(Vec3d{roof.x, roof.y, roof.z - kHalfBlock});
  tile.centres.include(Vec3d{roof.x + outwards(index) * kHalfBlock, 0, roof.z + kHalfBlock});
  return tile;
}

std::vector<Splat> BenchmarkCity::sample(std::uint64_t tile, std::size_t count) const {
  const auto surfaces = surfaces_of(roofs_[tile / 2], outwards(tile));
  double area = 0;
  for (const Surface& surface : surfaces) area += surface.area();
  Random random(seed_ ^ (tile + 1) << 32);
  std::vector<Splat> splats;
  splats.reserve(count);
  while (splats.size() < count) {
    const Surface* surface = surfaces.data();
    for (double rest = random.between(0, area); surface != &surfaces.back() && rest >= surface->area();
         ++surface) {
      rest -= surface->area();
    }
    splats.push_back(random_splat(*surface, random));
  }
  return splats;
}

std::vector<Page> BenchmarkCity::read_tile(std::uint64_t index, WithOptimiser) const {
  std::vector<Splat> splats = sample(index, kTileSplats);
  // Two splats mark the ground's corners, so that the box which tile() gives without them is tight.
  const Box box = tile(index).centres;
  splats.rbegin()[0].position = {box.min.x, 0, box.min.z};
  splats.rbegin()[1].position = box.max;
  std::vector<Page> pages = make_pages(splats);
  for (Page& page : pages) page.record.id += index * kTilePages;
  return pages;
}

}  // namespace msp
