// COLMAP's camera models, and the lenses that they are.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "math/lens.h"

namespace msp {

struct ColmapCameraModel {
  const char* name;
  LensModel lens;
  int focal_lengths;                // 0 for a panorama, whose two parameters are its size.
  std::vector<std::size_t> places;  // Among the lens's coefficients, of each parameter after cx and cy.
};

// By COLMAP's id.
std::span<const ColmapCameraModel> colmap_camera_models();

// In any letter case. Null if there is none.
const ColmapCameraModel* find_colmap_camera_model(std::string_view name);

}  // namespace msp
