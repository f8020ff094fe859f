#pragma once

#include "capture/capture.h"

namespace msp {

// Warns, once for each kind, of what is valid but will probably train badly. The capture must have been
// finished. It reads no pixels, and only a sample of the points.
void diagnose(const Capture& capture, const Monitor& monitor);

}  // namespace msp
