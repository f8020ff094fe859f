#pragma once

#include <optional>
#include <span>

#include "capture/sweep.h"
#include "core/monitor.h"
#include "math/drive.h"

namespace msp {

struct AlignedTrack {
  Track ego;  // With a key for each frame.
  // The median distance from a sweep's points to the surfaces of those soon after it.
  double miss_before = 0, miss_after = 0;
};

// Corrects the vehicle's track so that one lidar's sweeps, which are in order, lie on each other. Over long
// stretches, and along ways that the surfaces leave open, it stays as it was. Nothing if they agree already,
// or if that gains little. Reads every sweep.
std::optional<AlignedTrack> align_sweeps(const Drive& drive, std::span<const Sweep> sweeps,
                                         const Monitor& monitor);

}  // namespace msp
