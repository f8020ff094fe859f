#include "synth/finishes.h"

namespace msp::synth {
namespace {

constexpr Colour kIvory{0.86, 0.82, 0.72}, kGlaze{0.05, 0.05, 0.05};

// 1 within `half_width` of zero, and 0 a little further out.
double band(double x, double half_width) { return rise(half_width - abs(x), 0.004); }

double turbulence(const Vec3d& p, const Noise& noise) {
  return noise(p) + 0.5 * noise(p * 2.3) + 0.25 * noise(p * 5.1);
}

double radius_of(const Vec3d& p) { return sqrt(p.x * p.x + p.z * p.z); }

double bearing_of(const Vec3d& p) { return std::atan2(float(p.z), float(p.x)); }

}  // namespace

Material inlaid_wood(const Vec3d& p, const Colour& tint, const Noise& noise) {
  const double plank = std::floor(p.z * 3);
  const double grain = noise({p.x * 1.3 + plank * 7, p.y * 20, p.z * 17 + 1.5 * noise(p * 1.7)});
  Colour colour = tint * (1 + 0.3 * grain + 0.14 * std::sin(plank * 2.4));
  const double from_border = radius_of(p) - 1.43;
  if (abs(from_border) < 0.1) {
    const double zigzag = from_border + 0.04 * std::sin(32 * bearing_of(p));
    colour = mix(colour, mix(Colour{0.01, 0.07, 0.08}, kIvory * 0.7, band(zigzag, 0.016)),
                 band(from_border, 0.08));
  }
  return {colour, {}, 0.12};
}

Material porcelain(const Vec3d& p, const Colour& tint, const Noise& /*noise*/) {
  const double petals = std::cos(8 * bearing_of(p)) + std::cos(21 * p.y);
  const double stripe = band(abs(p.y) - 0.27, 0.025);
  const double ink = abs(p.y) < 0.27 ? max(rise(abs(petals) - 0.75, 0.1), stripe) : stripe;
  return {mix(kIvory, tint, ink), kGlaze, 0.7};
}

Material marble(const Vec3d& p, const Colour& tint, const Noise& noise) {
  const double vein = abs(std::sin(9 * (p.x + p.y) + 2 * turbulence(p * 6.0, noise)));
  return {mix(kIvory, tint, sqrt(vein)), kGlaze, 0.7};
}

Material metal(const Vec3d& /*p*/, const Colour& tint, const Noise& /*noise*/) {
  return {tint * 0.3, tint * 0.7, 1.5};
}

Material peel(const Vec3d& p, const Colour& tint, const Noise& noise) {
  const Colour blush{tint.x, tint.y * (1 + 0.35 * noise(p * 9.0)), tint.z};
  return {blush * (1 + 0.1 * noise(p * 45.0)), {}, 0.3};
}

Material spiral(const Vec3d& p, const Colour& tint, const Noise& /*noise*/) {
  return {mix(kIvory, tint, rise(std::sin(3 * bearing_of(p) + 30 * p.y), 0.15)), {}, 0.35};
}

Material chequers(const Vec3d& p, const Colour& tint, const Noise& /*noise*/) {
  const double cell = std::cos(30 * p.x) * std::cos(30 * p.y) * std::cos(30 * p.z);
  return {mix(kIvory, tint, rise(cell, 0.05)), {}, 0.15};
}

Material globe(const Vec3d& p, const Colour& tint, const Noise& noise) {
  const double height = turbulence(p * 6.5, noise) - 0.1;
  const Colour sea = mix(tint, Colour{0.03, 0.4, 0.6}, rise(height + 0.15, 0.2));
  const Colour land = mix(Colour{0.1, 0.38, 0.06}, Colour{0.7, 0.52, 0.2}, rise(height - 0.4, 0.3));
  return {mix(sea, land, rise(height, 0.03)), {}, 0.45};
}

Material book(const Vec3d& p, const Colour& tint, const Noise& noise) {
  constexpr double kCover = 0.014;
  const Vec3d inset = kBookHalfSize - Vec3d{abs(p.x), abs(p.y), abs(p.z)};
  if (inset.y > kCover && p.z > kCover - kBookHalfSize.z) {
    return {kIvory * (0.85 + 0.15 * noise({0, p.y * 90, 0}))};
  }
  const double gilding = band((inset.y > kCover ? inset.x : min(inset.x, inset.z)) - 0.05, 0.009);
  return {mix(tint * (1 + 0.2 * noise(p * 25.0)), Colour{0.85, 0.58, 0.14}, gilding), {}, 0.1};
}

}  // namespace msp::synth
