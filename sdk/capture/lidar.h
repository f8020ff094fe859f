#pragma once

#include "capture/capture.h"

namespace msp {

// Fills Capture::lidar from the options' LAS, LAZ and PLY files: with an even sample of their points near
// the capture, in its frame. Fails for a scan that lies elsewhere. If one is a little off the sparse points
// it warns, and moves it if the options allow. A georeference from GPS then moves with it, since a survey
// knows better where it is.
void add_lidar(Capture& capture, const CaptureOptions& options, const Monitor& monitor);

}  // namespace msp
