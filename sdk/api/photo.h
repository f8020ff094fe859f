#pragma once

#include "capture/photo.h"
#include "metrosplat/metrosplat.h"

namespace msp::api {

// A photo that has its camera, with the name, pixels and depths that the host gives.
Photo with_pixels(Photo photo, const msp_photo* given);

}  // namespace msp::api
