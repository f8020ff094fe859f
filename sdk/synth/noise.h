#pragma once

#include <cmath>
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

}  // namespace msp::synth
