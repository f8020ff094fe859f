#pragma once

#include <cstdint>

#include "scene/builder.h"
#include "scene/mscene/writer.h"

namespace msp {

// An SPZ file does not say what its axes are. Its specification has x right, y up and z back, but many tools
// store the axes of a PLY.
enum class SpzAxes : std::uint8_t { spec, ply };

struct OpenOptions {
  Workspace workspace;
  SpzAxes spz_axes = SpzAxes::spec;
};

struct SaveOptions {
  Keeping keeping = Keeping::exact;  // Only a .mscene can be anything else.
  SpzAxes spz_axes = SpzAxes::spec;
  int spz_version = 3;
  Workspace workspace;
};

}  // namespace msp
