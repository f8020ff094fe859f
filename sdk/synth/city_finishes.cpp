#include "synth/city_finishes.h"

#include "synth/noise.h"

namespace msp::synth {
namespace {

constexpr Colour kAsphalt{0.085, 0.087, 0.095}, kRoadPaint{0.55, 0.55, 0.5}, kPavement{0.33, 0.32, 0.3};
constexpr Colour kGravel{0.42, 0.35, 0.23}, kBlinds{0.4, 0.37, 0.3}, kWindscreen{0.03, 0.045, 0.06};

// 1 where x, in metres, is well below `limit`, and 0 where it is well above.
double below(double x, double limit) { return rise(limit - x, 0.25); }

// How far a coordinate is from the middle of its cell, in metres.
double off_centre(const LatticePlace& place, double cell_metres) {
  return abs(place.share - 0.5) * cell_metres;
}

double stripes(double x, double period, double width) {
  return below(off_centre(LatticePlace(x * (1 / period)), period), width / 2);
}

// A factor about 1, with features about a metre across.
double grain(double u, double v, double strength, std::uint32_t salt) {
  return 1 + strength * plane_noise(u * 1.1, v * 1.1, salt);
}

// The same, about six metres across.
double stains(double u, double v, double strength, std::uint32_t salt) {
  return 1 + strength * plane_noise(u * 0.17, v * 0.17, ~salt);
}

// `out` is from the centre of the block towards the nearest street, and `along` is along that street.
Colour road(double out, double along) {
  if (along > kKerb) return kAsphalt;
  const double crossing = below(abs(along - 17.2), 1.5) * stripes(out, 2, 1) * below(kKerb + 0.5, out);
  const double dashes = below(kBlockSide / 2 - out, 0.25) * stripes(along, 7, 3.5) * below(along, 14);
  return mix(kAsphalt, kRoadPaint, crossing + dashes);
}

Colour park(const Lot& lot, double x, double z) {
  const double radius = sqrt(x * x + z * z);
  const double to_spoke = max(min(abs(x), abs(z)), lot.path_radius - radius);
  return mix(cast<double>(lot.tint), kGravel, below(min(abs(radius - lot.path_radius), to_spoke), 1));
}

Colour roof(const Look& look, const Vec3d& half, const Vec3d& p) {
  double shade = stains(p.x, p.z, 0.25, look.salt);
  if (look.ribs_per_metre > 0) shade *= 0.75 + abs(LatticePlace(p.x * look.ribs_per_metre).share - 0.5);
  const double parapet = below(min(half.x - abs(p.x), half.z - abs(p.z)), 0.8);
  return mix(cast<double>(look.roof) * shade, cast<double>(look.tint), parapet) *
         grain(p.x, p.z, 0.2, look.salt);
}

// (u, v) is from the middle of the wall, which has a whole number of bays and of storeys.
Colour wall(const Look& look, double half_width, double half_height, double u, double v, std::uint32_t salt) {
  const double bays = int(2 * half_width * look.bays_per_metre + 1), bay = 2 * half_width / bays;
  const double storeys = int(2 * half_height * look.storeys_per_metre + 1),
               storey = 2 * half_height / storeys;
  const LatticePlace column((u / half_width + 1) * (bays / 2)), row((v / half_height + 1) * (storeys / 2));
  const double window = below(off_centre(column, bay), 0.5 * bay * look.window_width) *
                        below(off_centre(row, storey), 0.5 * storey * look.window_height);
  const double drawn = max<double>(lattice_value(column.cell, row.cell, salt), 0);
  return mix(cast<double>(look.tint) * grain(u, v, 0.14, ~salt),
             mix(cast<double>(look.glass), kBlinds, drawn * drawn), window);
}

Colour building(const Look& look, const Vec3d& half, const Vec3d& p, const Vec3d& normal) {
  if (normal.y != 0) return roof(look, half, p);
  const std::uint32_t salt = look.salt + std::uint32_t(int(normal.x + 2 * normal.z)) * 0x632be5ab;
  const bool faces_x = normal.x != 0;
  return wall(look, faces_x ? half.z : half.x, half.y, faces_x ? p.z : p.x, p.y, salt);
}

Colour car(const Look& look, const Vec3d& half, const Vec3d& p) {
  const double along = abs(half.x > half.z ? p.x : p.z);
  return mix(cast<double>(look.tint), kWindscreen, below(abs(along - 1), 0.3) * below(p.y, -0.2));
}

}  // namespace

Colour ground_colour(const Lot& lot, double x, double z, const Vec3d& position, std::uint32_t salt) {
  const double out = max(abs(x), abs(z));
  const Colour colour =
      out > (kLotEdge + kKerb) / 2
          ? mix(road(out, min(abs(x), abs(z))), kPavement, below(out, kKerb))
          : mix(kPavement, lot.is_park ? park(lot, x, z) : cast<double>(lot.tint), below(out, kLotEdge));
  return colour * (grain(position.x, position.z, 0.2, salt) * stains(position.x, position.z, 0.25, salt));
}

Colour solid_colour(const Shape& shape, const Look& look, const Vec3d& p, const Vec3d& normal) {
  if (look.kind == Look::Kind::building) return building(look, std::get<Block>(shape).half_size, p, normal);
  if (look.kind == Look::Kind::car) return car(look, std::get<Block>(shape).half_size, p);
  // Slanted, so that upright faces are not streaked.
  const double u = p.x + 0.6 * p.y, v = p.z - 0.6 * p.y;
  return cast<double>(look.tint) * grain(u, v, look.kind == Look::Kind::foliage ? 0.65 : 0.15, look.salt);
}

}  // namespace msp::synth
