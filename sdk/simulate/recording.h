// Writes a simulation as driving logs.
#pragma once

#include "simulate/simulation.h"

namespace msp::simulate {

// Summed over the variants.
struct Recorded {
  std::uint64_t frames = 0, images = 0, sweeps = 0, points = 0, bytes = 0;
  double drive_seconds = 0;
};

// Of the frames, counting the last as long as the others. 0 for one alone.
double duration_of(const Drive& drive);

// One variant goes into the folder itself, and several each into a folder within it. Those that were finished
// stay after a failure. The simulation is left at the start of the variant that it had.
Recorded record(Simulation& simulation, const std::filesystem::path& folder,
                std::optional<std::uint64_t> host_bytes, const Monitor& monitor);

}  // namespace msp::simulate
