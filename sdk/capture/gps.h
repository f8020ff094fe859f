// Places a capture on the map by its photos' GPS positions.
#pragma once

#include <optional>
#include <vector>

#include "capture/capture.h"
#include "map/earth.h"

namespace msp {

using GpsFixes = std::vector<std::optional<Geodetic>>;

// Of each photo, from its EXIF. A position without a height has NaN there.
GpsFixes read_gps(const std::vector<Photo>& photos, const Monitor& monitor);

// Gives the capture the similarity that takes its cameras nearest to their fixes, leaving out the wild ones.
// If there are fixes but they settle none, it warns of why.
void fit_to_gps(Capture& capture, const GpsFixes& fixes, const Monitor& monitor);

}  // namespace msp
