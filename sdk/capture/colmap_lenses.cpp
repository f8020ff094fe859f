#include "capture/colmap_lenses.h"

#include <algorithm>

#include "core/text.h"

namespace msp {

std::span<const ColmapCameraModel> colmap_camera_models() {
  using enum LensModel;
  static const ColmapCameraModel models[] = {
      {"SIMPLE_PINHOLE", pinhole, 1, {}},
      {"PINHOLE", pinhole, 2, {}},
      {"SIMPLE_RADIAL", opencv, 1, {0}},
      {"RADIAL", opencv, 1, {0, 1}},
      {"OPENCV", opencv, 2, {0, 1, 2, 3}},
      {"OPENCV_FISHEYE", fisheye, 2, {0, 1, 4, 5}},
      {"FULL_OPENCV", opencv, 2, {0, 1, 2, 3, 4, 5, 6, 7}},
      {"FOV", fov, 2, {0}},
      {"SIMPLE_RADIAL_FISHEYE", fisheye, 1, {0}},
      {"RADIAL_FISHEYE", fisheye, 1, {0, 1}},
      {"THIN_PRISM_FISHEYE", fisheye, 2, {0, 1, 2, 3, 4, 5, 6, 7}},
      {"RAD_TAN_THIN_PRISM_FISHEYE", fisheye624, 2, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
      {"SIMPLE_DIVISION", division, 1, {0}},
      {"DIVISION", division, 2, {0}},
      {"SIMPLE_FISHEYE", fisheye, 1, {}},
      {"FISHEYE", fisheye, 2, {}},
      {"EUCM", eucm, 2, {0, 1}},
      {"EQUIRECTANGULAR", equirectangular, 0, {}}};
  return models;
}

const ColmapCameraModel* find_colmap_camera_model(std::string_view name) {
  const auto models = colmap_camera_models();
  const auto found = std::ranges::find(models, lower_case(name),
                                       [](const ColmapCameraModel& model) { return lower_case(model.name); });
  return found != models.end() ? &*found : nullptr;
}

}  // namespace msp
