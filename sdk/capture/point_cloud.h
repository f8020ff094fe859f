#pragma once

#include <filesystem>
#include <vector>

#include "capture/capture.h"

namespace msp {

// The vertices of a PLY file. Those that are not finite are left out, and those with no colour are grey.
std::vector<SeedPoint> read_ply_points(const std::filesystem::path& file, const Monitor& monitor);

// From 0 to 255.
inline std::uint8_t colour_channel(double level) {
  return std::uint8_t(std::lround(clamp(level, 0.0, 255.0)));
}

}  // namespace msp
