// What the effects on a camera's pixels and on a lidar's rays share. Places are in metres from the sensor,
// along the world's axes with z up, and times in seconds from the sensor's own.
#pragma once

#include <cstdint>

#include "math/vector.h"

namespace msp {

// Random numbers that depend on nothing but what has been mixed in.
struct Dice {
  std::uint32_t state = 0;

  MSP_HD Dice with(std::uint32_t word) const {
    std::uint32_t bits = state + 0x9E3779B9U * (word + 1);
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU;
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U;
    return {bits ^ (bits >> 16)};
  }
  // Between 0 and 1, and never either.
  MSP_HD float roll() {
    *this = with(0);
    return (float(state >> 9) + 0.5F) * 0x1p-23F;
  }
};

// How a sensor turns while it reads its image.
struct Readout {
  Mat3f rotation;  // As in Pose.
  Vec3f spin;
  float at_corner = 0, per_column = 0, per_row = 0;

  MSP_HD float time_at(float u, float v) const { return at_corner + per_column * u + per_row * v; }
  MSP_HD Vec3f along_world(const Vec3f& own, float time) const {
    const Vec3f still = own * rotation;
    return still + cross(spin, still) * time;
  }
};

// An actor's box, as one sensor finds it.
struct NearBox {
  Mat3f axes;  // Its rows.
  Vec3f centre, drift, half;
  float rounding = 0;  // The radius of the corners of what it stands on.
  float shadow = 0;    // The share of the light that it keeps from the ground below it.
  float label = 0;

  MSP_HD Vec3f within(const Vec3f& point, float time) const { return axes * (point - centre - drift * time); }
};

// Where the device can reach them.
struct NearBoxes {
  const NearBox* boxes = nullptr;
  std::uint32_t count = 0;
};

// From 0 at `from` to 1 at `to`, with no corners.
MSP_HD float eased(float x, float from, float to) {
  const float share = clamp((x - from) / (to - from), 0.0F, 1.0F);
  return share * share * (3 - 2 * share);
}

}  // namespace msp
