#include "capture/colmap_fields.h"

#include <cmath>

#include "capture/reconstruction.h"

namespace msp {

std::unique_ptr<ColmapFields> open_colmap_fields(const ColmapModel& model, const char* stem,
                                                 const Monitor& monitor) {
  return model.binary ? open_colmap_binary(model.file(stem)) : open_colmap_text(model.file(stem), monitor);
}

double read_finite(ColmapFields& fields, const char* what) {
  const double value = fields.real(what);
  if (!std::isfinite(value)) fields.refuse(Status::corrupt, "the {} is {}", what, value);
  return value;
}

Vec3d read_vector(ColmapFields& fields, const char* what) {
  return {read_finite(fields, what), read_finite(fields, what), read_finite(fields, what)};
}

Pose read_colmap_pose(ColmapFields& fields) {
  const double w = read_finite(fields, "rotation");
  const Vec3d v = read_vector(fields, "rotation");
  const double norm = std::hypot(w, length(v));
  if (norm < 1e-6 || norm > 1e6)
    fields.refuse(Status::corrupt, "the rotation's quaternion has length {}", norm);
  return pose_from_translation({w, v.x, v.y, v.z}, read_vector(fields, "translation"));
}

}  // namespace msp
