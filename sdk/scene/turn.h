#pragma once

#include "math/spherical_harmonics.h"
#include "scene/page.h"

namespace msp {

// Turns the shapes and the view-dependent colours of splats, and leaves their centres.
class Turn {
 public:
  // Near a rotation, or a mirrored one.
  explicit Turn(const Mat3d& matrix);

  // The nearest that is exactly so, less its mirror.
  Mat3d rotation() const { return rotation_matrix(quaternion_); }
  void apply(Page& page, int sh_degree) const;

 private:
  Quat<double> quaternion_;
  bool is_mirror_;
  ShValues<ShValues<float>> mix_{};  // [new coefficient][old coefficient]
};

}  // namespace msp
