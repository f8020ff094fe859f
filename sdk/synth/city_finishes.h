// The colours of the synthetic city. No edge in them is sharper than half a metre.
#pragma once

#include "synth/city_plan.h"

namespace msp::synth {

// (x, z) is from the centre of the lot's block, and `position` is the same point in the world.
Colour ground_colour(const Lot& lot, double x, double z, const Vec3d& position, std::uint32_t salt);

// `p` is from the centre of the solid.
Colour solid_colour(const Shape& shape, const Look& look, const Vec3d& p, const Vec3d& normal);

}  // namespace msp::synth
