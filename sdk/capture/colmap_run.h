// Poses bare photos with the COLMAP that is installed.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/monitor.h"

namespace msp {

struct BarePhotos {
  std::filesystem::path folder;
  std::vector<std::string> names;  // From that folder.
};

// Leaves numbered models in the `sparse` of `root`, or in its `colmap/sparse` if that is taken, but only once
// they are whole. It replaces nothing except its own log. Paths are absolute.
void pose_with_colmap(const std::filesystem::path& root, const BarePhotos& photos, const Monitor& monitor);

}  // namespace msp
