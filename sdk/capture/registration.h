// Finds how far a scan is off a capture's sparse points.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "math/vector.h"

namespace msp {

struct Motion {
  Mat3d turn;
  Vec3d shift;

  Vec3d operator()(const Vec3d& point) const { return turn * point + shift; }
  Vec3d undone(const Vec3d& point) const { return (point - shift) * turn; }
  double angle() const { return std::acos(clamp((turn.x.x + turn.y.y + turn.z.z - 1) / 2, -1.0, 1.0)); }
};

struct Registration {
  Motion motion;  // Takes the sparse points onto the scan.
  // The median distance to the scan's surface, of the sparse points that it covers.
  double miss_before = 0, miss_after = 0;
};

// Looks for a small rigid motion, or if `up` is given, one after a shift of any length along that. It moves
// no way that the surfaces leave open, as along flat ground. `middle` and `size` are those of the bulk of the
// sparse points. Nothing if the scan covers too few of them.
std::optional<Registration> register_scan(const std::vector<Vec3d>& scan, const std::vector<Vec3d>& sparse,
                                          const Vec3d& middle, double size, const std::optional<Vec3d>& up);

}  // namespace msp
