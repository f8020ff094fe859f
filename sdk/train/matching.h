// Sparse points for a capture that has none, from its photos and their poses.
#pragma once

#include <span>
#include <vector>

#include "capture/capture.h"

namespace msp {

// Points on the surfaces that three or more photos show from different places; a few may be wrong. It decodes
// each photo once, holds a few hundred small copies at a time, and gives the same points on any number of
// threads. Transparent pixels are not used.
std::vector<SeedPoint> match_points(std::span<const Photo> photos, const Monitor& monitor);

}  // namespace msp
