#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "synth/random.h"
#include "synth/world.h"

namespace msp::synth {

// Smooth random values from -1 to 1, with features about one unit across.
class Noise {
 public:
  explicit Noise(Random& random) : lattice_(kPeriod * kPeriod * kPeriod) {
    for (float& value : lattice_) value = float(random.between(-1, 1));
  }

  double operator()(const Vec3d& p) const {
    int cell[3];
    double share[3];
    for (int axis = 0; axis < 3; ++axis) {
      const double corner = std::floor(p[axis]), t = p[axis] - corner;
      cell[axis] = int(corner);
      share[axis] = t * t * (3 - 2 * t);
    }
    const auto along_x = [&](int y, int z) {
      const float* row = &lattice_[(wrap(cell[2] + z) * kPeriod + wrap(cell[1] + y)) * kPeriod];
      return mix<double>(row[wrap(cell[0])], row[wrap(cell[0] + 1)], share[0]);
    };
    const auto along_y = [&](int z) { return mix(along_x(0, z), along_x(1, z), share[1]); };
    return mix(along_y(0), along_y(1), share[2]);
  }

 private:
  static constexpr int kPeriod = 32;
  static int wrap(int cell) { return cell & (kPeriod - 1); }

  std::vector<float> lattice_;
};

// A random value from -1 to 1 for each point of a grid. `salt` picks the pattern.
inline float lattice_value(std::uint32_t x, std::uint32_t y, std::uint32_t salt) {
  std::uint32_t hash = x * 0x9e3779b1 + y * 0x85ebca77 + salt;
  hash = (hash ^ (hash >> 15)) * 0x2c1b3c6d;
  return float(std::int32_t(hash)) * 0x1p-31F;
}

// Splits a coordinate above -65,536 into a cell's number, and the way across it from 0 to 1.
struct LatticePlace {
  explicit LatticePlace(double x) : cell(std::int32_t(x + kOffset)), share(x + kOffset - cell) {}

  static constexpr double kOffset = 65536;  // So that truncating, which is quick, rounds down.
  std::int32_t cell;
  double share;
};

// Like Noise, but in a plane, quicker, and with no period.
inline double plane_noise(double u, double v, std::uint32_t salt) {
  const LatticePlace x(u), y(v);
  const auto along_x = [&](std::int32_t row) {
    return mix<double>(lattice_value(x.cell, row, salt), lattice_value(x.cell + 1, row, salt), x.share);
  };
  return mix(along_x(y.cell), along_x(y.cell + 1), y.share);
}

}  // namespace msp::synth
