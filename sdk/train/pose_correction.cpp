#include "train/pose_correction.h"

#include "train/recipe.h"

namespace msp {
namespace {

using Six = Adjustment::Six;

// The same as a plain turn, and a plain shift in shares of the distance.
struct Motion {
  Vec3d turn, shift;
};

Motion motion_of(const Six& c) { return {{c[0] + c[4], c[1] - c[3], c[2]}, {c[3], c[4], c[5]}}; }

void subtract(const Motion& motion, Six& correction) {
  const auto& [turn, shift] = motion;
  const std::array part{turn.x - shift.y, turn.y + shift.x, turn.z, shift.x, shift.y, shift.z};
  for (std::size_t i = 0; i < part.size(); ++i) correction[i] -= float(part[i]);
}

void keep_scale(std::span<TrainedView> views, std::span<const double> distances) {
  const Vec3d middle = middle_of(views);
  const auto arm = [&](std::size_t index) {
    const Pose& pose = views[index].camera.pose;
    return distances[index] > 0 ? pose.rotation * (pose.position - middle) * (1 / distances[index]) : Vec3d{};
  };
  double outward = 0, spread = 0;
  for (std::size_t index = 0; index < views.size(); ++index) {
    outward += dot(arm(index), motion_of(views[index].adjustment.pose).shift);
    spread += dot(arm(index), arm(index));
  }
  for (std::size_t index = 0; index < views.size() && spread > 0; ++index) {
    subtract({{}, arm(index) * (outward / spread)}, views[index].adjustment.pose);
  }
}

}  // namespace

Pose corrected(const Pose& pose, const Six& correction, double distance) {
  const auto [turn, shift] = motion_of(correction);
  const Mat3d &axes = pose.rotation, back = rotation_matrix(Quat<double>{-2, turn.x, turn.y, turn.z});
  return {{back.x * axes, back.y * axes, back.z * axes}, pose.position + shift * distance * axes};
}

Six correction_gradient(const Pose& pose, const CameraGradient<float>& d, double distance) {
  const Vec3f turn = cast<float>(pose.rotation) * d.turn,
              shift = cast<float>(pose.rotation) * d.shift * float(distance);
  return {turn.x, turn.y, turn.z, shift.x - turn.y, shift.y + turn.x, shift.z};
}

Six adam_step(Six& moments, Six& variances) {
  Six step{};
  for (std::size_t i = 0; i < step.size(); ++i) {
    float &moment = moments[i], &variance = variances[i];
    variance = variance > 0 ? std::lerp(moment * moment, variance, recipe::kPoseBeta2) : moment * moment;
    if (variance > 0) step[i] = -moment / std::sqrt(variance);
    moment *= recipe::kPoseBeta1;
  }
  return step;
}

void keep_frame(std::span<TrainedView> views, std::span<const double> distances) {
  keep_scale(views, distances);
  const double share = 1 / double(views.size());
  Motion in_world;
  for (const TrainedView& view : views) {
    const auto [turn, shift] = motion_of(view.adjustment.pose);
    const Mat3d& axes = view.camera.pose.rotation;
    in_world = {in_world.turn + turn * axes * share, in_world.shift + shift * axes * share};
  }
  // If all cameras around a subject tilt alike, it rises. Only parallax tells against that, and the blur of
  // splats biases parallax by more.
  Vec3d tilt;
  for (TrainedView& view : views) {
    Six& correction = view.adjustment.pose;
    subtract({view.camera.pose.rotation * in_world.turn, view.camera.pose.rotation * in_world.shift},
             correction);
    tilt = tilt + Vec3d{correction[0], correction[1], correction[2]} * share;
  }
  for (TrainedView& view : views) subtract({tilt}, view.adjustment.pose);
}

}  // namespace msp
