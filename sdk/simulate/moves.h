// The fields that move the vehicle, an actor or an obstacle.
#pragma once

#include "math/motion.h"
#include "simulate/field.h"

namespace msp::simulate {

// From roll, pitch and yaw in degrees, which turn about x, then y, then z.
Mat3d read_rotation(const Field& field);

// The frame that the positions of `owner` are in: the world, or the recorded vehicle at its "ego_time".
Rigid read_frame(const Field& owner, const Track& recorded_ego);

// A key with no rotation faces the way that the path goes.
Track read_path(const Field& path, const Rigid& frame);

// After the "path", "shift", "turn" and "offsets" of `owner`.
Track moved(const Field& owner, Track track, const Track& recorded_ego);

}  // namespace msp::simulate
