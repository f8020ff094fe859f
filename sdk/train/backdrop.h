// Whether a photo shows the background. Nothing but its colour can tell.
#pragma once

#include "core/image.h"
#include "math/vector.h"

namespace msp {

// True if the pixel, over this background, is all but the background's colour.
bool shows_background(Rgba8 pixel, const Vec3f& background);

// True if much of the photo is opaque and yet of the background's colour, as with an object shot against
// black.
bool has_painted_background(const Image& photo, const Vec3f& background);

}  // namespace msp
