#pragma once

#include "capture/capture.h"

namespace msp {

// What a drive's model starts from.
struct DrivePoints {
  std::vector<SeedPoint> street;
  std::vector<std::vector<SeedPoint>> actors;  // Each in its own frame, and never empty.
};

// An even sample of the points of the sweeps, with the colours of the photos of their frames. Those in the
// box of one of `actors` are that actor's. One that the sweeps hardly met also gets points about the sides of
// its box.
DrivePoints points_of_drive(const Capture& capture, std::span<const Sweep> sweeps,
                            std::span<const Actor> actors, const Monitor& monitor);

}  // namespace msp
