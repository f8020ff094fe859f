// Who moves along the synthetic street, and how. Traffic keeps to the right.
#pragma once

#include <span>
#include <vector>

#include "math/drive.h"
#include "synth/figures.h"

namespace msp::synth {

// Of the vehicle, on average, in metres a second.
inline constexpr double kCruisingSpeed = 17;

// Tracks have a key at each of the frames' times. The vehicle's origin is on the road.
Track ego_track(const Road& road, std::span<const double> frames);

struct Cast {
  std::vector<Actor> actors;
  std::vector<Figure> figures;  // Of each.
};

// Each is there while it is near the vehicle. A parked car's track has one key. There are at least two
// frames.
Cast cast_actors(const Road& road, std::span<const double> frames, Random& random);

}  // namespace msp::synth
