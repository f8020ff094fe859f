// The sensors of the synthetic drive.
#pragma once

#include "synth/drive.h"

namespace msp::synth {

// A drive with its frames, cameras and lidar, but no motion. Refuses options that are out of range.
Drive rig_for(const DriveOptions& options);

}  // namespace msp::synth
