// Raindrops and snowflakes, as a pixel's ray meets them. Each of a few shells about the camera cuts through a
// lattice of its own, which is fixed in the falling air and has at most one particle in a cell. So a ray
// tests one particle for each shell, and all cameras and frames see the same particles.
#pragma once

#include <array>

#include "math/effects.h"

namespace msp {

struct Precipitation {
  static constexpr int kShells = 8;
  // In cells: a shell's radius, and how far a particle is from its cell's sides. It is drawn no further than
  // that from its centre, so the cell never cuts it.
  static constexpr float kRadius = 16, kMargin = 0.35F;

  struct Shell {
    float cell = 0;            // Its side, in metres.
    Mat3f axes;                // Askew, so that its rows do not show.
    Vec3<std::uint32_t> home;  // The cell that the camera is in, modulo 2^32.
    Vec3f eye;                 // Where in that cell, from 0 to 1.
  };

  float chance = 0;  // That a cell has a particle.
  float radius = 0, opacity = 0;
  Vec3f travel;  // Of a particle past the camera, during an exposure.
  Dice dice;
  std::array<Shell, kShells> shells;

  // The share of the pixel that they hide. `direction` has unit length, and `pixel` is in radians.
  MSP_HD float cover(const Vec3f& direction, float distance, float pixel) const {
    float clear = 1;
    MSP_NO_UNROLL
    for (int index = 0; index < kShells; ++index) {
      if (chance == 0 || shells[index].cell * kRadius >= distance) break;
      clear *= 1 - cover_in(shells[index], dice.with(index), shells[index].axes * direction, pixel);
    }
    return 1 - clear;
  }

  // `direction` is along the axes of the shell.
  MSP_HD float cover_in(const Shell& shell, Dice own, const Vec3f& direction, float pixel) const {
    const Vec3f met = shell.eye + direction * float{kRadius};
    const Vec3f corner{std::floor(met.x), std::floor(met.y), std::floor(met.z)};
    const Vec3<std::uint32_t> cell = shell.home + cast<std::uint32_t>(cast<std::int32_t>(corner));
    own = own.with(cell.x).with(cell.y).with(cell.z);
    if (own.roll() >= chance) return 0;
    const Vec3f jitter{own.roll(), own.roll(), own.roll()};
    const Vec3f apart = corner + Vec3f{kMargin, kMargin, kMargin} + jitter * (1 - 2 * kMargin) - met;
    const auto across = [&](const Vec3f& v) { return v - direction * dot(v, direction); };
    const Vec3f whole = across(shell.axes * travel) * (0.5F / shell.cell), aside = across(apart);
    const Vec3f half = whole * min(1.0F, kMargin / (length(whole) + 1e-9F));
    const Vec3f miss = aside - half * clamp(dot(aside, half) / (dot(half, half) + 1e-12F), -1.0F, 1.0F);
    // One that is thinner than a pixel is drawn wider and fainter.
    const float size = radius * (0.5F + own.roll()) / shell.cell, drawn = max(size, pixel * kRadius);
    return opacity * sqrt(size / drawn) * eased(length(miss), 1.3F * drawn, 0.3F * drawn) *
           eased(length(apart), kMargin, 0.6F * kMargin);
  }
};

}  // namespace msp
