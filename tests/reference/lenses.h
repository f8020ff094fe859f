// Lenses by their published formulas.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "reference/render.h"

namespace reference {

// A COLMAP camera model, with parameters for an image of 64x48 pixels that use every term.
struct ColmapLens {
  int id;
  std::string name;
  std::vector<double> parameters;

  // The pixel of a point in the camera's frame.
  std::array<double, 2> operator()(const Triple& point) const;
};

inline std::ostream& operator<<(std::ostream& out, const ColmapLens& lens) { return out << lens.name; }

// By id.
const std::vector<ColmapLens>& colmap_lenses();

}  // namespace reference
