// A correction to a pose is six numbers, along the camera's own axes. Three turn it, in radians. Three move
// it, as shares of the distance to its subject, while it keeps facing that: a plain shift sideways would look
// so like a turn that the two could hardly be told apart.
#pragma once

#include <span>

#include "math/projection.h"
#include "scene/training_record.h"

namespace msp {

Pose corrected(const Pose& pose, const Adjustment::Six& correction, double distance);

Adjustment::Six correction_gradient(const Pose& pose, const CameraGradient<float>& d, double distance);

// The change to each number in an epoch, in units of its rate, from the decaying sum of its gradients.
Adjustment::Six adam_step(Adjustment::Six& moments, Adjustment::Six& variances);

// Takes out of the views' corrections what they have in common, which would carry the scene off with them,
// and so away from the capture's frame.
void keep_frame(std::span<TrainedView> views, std::span<const double> distances);

}  // namespace msp
