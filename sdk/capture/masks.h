#pragma once

#include <filesystem>
#include <span>

#include "capture/photo.h"
#include "core/monitor.h"

namespace msp {

// Gives the photos that have no mask the one that lies where COLMAP, Metashape, OpenDroneMap or instant-ngp
// would look, if any does. `folder` is the one that their names count from.
void find_masks(std::span<Photo> photos, const std::filesystem::path& folder, const Monitor& monitor);

}  // namespace msp
