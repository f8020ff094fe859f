#include "train/track_refiner.h"

#include "capture/capture.h"
#include "math/update.h"
#include "train/nearest.h"
#include "train/pose_correction.h"
#include "train/recipe.h"

namespace msp {
namespace {

using Six = Adjustment::Six;

// By a turn about a body's origin and a move, along its own axes, if that carries the camera along. `d` is
// the gradient by the camera, in the frame that the body lies in.
Six gradient_of(const Rigid& body, const Vec3d& camera, const CameraGradient<float>& d, double sign = 1) {
  const Vec3d shift = cast<double>(d.shift) * sign;
  const Vec3f turn =
      cast<float>((cast<double>(d.turn) * sign + cross(camera - body.position, shift)) * body.rotation);
  const Vec3f move = cast<float>(shift * body.rotation);
  return {turn.x, turn.y, turn.z, move.x, move.y, move.z};
}

// A turn moves what lies at `arm` from the body as far as a move does.
Rigid moved(const Rigid& body, const Six& step, double metres, double arm) {
  return body * Rigid{rotation_of(Vec3d{step[0], step[1], step[2]} * (metres / arm)),
                      Vec3d{step[3], step[4], step[5]} * metres};
}

void add_scaled(Six& sum, const Six& more, double scale) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += tamed(more[i] * float(scale));
}

// At a time, the straight line that fits the steps of the keys within `span` of it, the nearer the more.
// For turns it is level: a heading that drifts off the path shows in the photos, and stretches nothing.
// `seen` are in the order of time, and one is that near.
Six trend_of(std::span<const TrackKey> keys, std::span<const Six> steps, std::span<const std::size_t> seen,
             double time, double span) {
  const auto time_of = [&](std::size_t key) { return keys[key].time; };
  const std::span near(std::ranges::upper_bound(seen, time - span, {}, time_of),
                       std::ranges::lower_bound(seen, time + span, {}, time_of));
  double weights = 0, lags = 0, squares = 0;
  Six sum{}, moment{};
  for (const std::size_t key : near) {
    const double lag = (keys[key].time - time) / span, weight = 1 - lag * lag;
    weights += weight;
    lags += weight * lag;
    squares += weight * lag * lag;
    add_scaled(sum, steps[key], weight);
    add_scaled(moment, steps[key], weight * lag);
  }
  // Two keys would lie on any sloping line, and never move.
  const bool slopes = near.size() > 2;
  Six trend{};
  for (std::size_t i = 0; i < trend.size(); ++i) {
    const bool is_move = i >= 3;
    trend[i] =
        float(is_move && slopes ? (sum[i] * squares - moment[i] * lags) / (weights * squares - lags * lags)
                                : sum[i] / weights);
  }
  return trend;
}

}  // namespace

TrackRefiner::TrackRefiner(Drive& drive, TrainingRecord& run) : drive_(drive), run_(run), starts_{0} {
  for (const Actor& actor : drive.actors) starts_.push_back(starts_.back() + actor.track.keys.size());
  starts_.push_back(starts_.back() + drive.ego.keys.size());
  run.tracks.resize(starts_.back() + drive.cameras.size());
}

bool TrackRefiner::is_held_out(const TrackKey& key) const {
  return is_frame_held_out(std::uint32_t(nearest_of(drive_.frames, key.time)), run_.holdout);
}

// A vehicle shakes, but over a short gap its path is smoother than navigation's errors. So a key that no
// sensor corrects keeps its own turn, and takes its position from those around it.
void TrackRefiner::smooth_held_out(Track& track) const {
  constexpr double kLongestGap = 0.3;  // Seconds.
  Track known = track;
  std::erase_if(known.keys, [&](const TrackKey& key) { return is_held_out(key); });
  if (known.keys.size() < 2) return;
  for (TrackKey& key : track.keys) {
    const auto [before, share] = known.place(key.time);
    if (share > 0 && share < 1 && known.keys[before + 1].time - known.keys[before].time < kLongestGap)
      key.pose.position = known.at(key.time).position;
  }
}

void TrackRefiner::add(const Track& track, std::size_t first_state, double time, const Six& gradient) {
  if (track.keys.size() < 2) return;
  const auto [key, place] = track.place(time);
  const double share = std::clamp(place, 0.0, 1.0);
  add_scaled(run_.tracks[first_state + key].pose_moment, gradient, 1 - share);
  add_scaled(run_.tracks[first_state + key + 1].pose_moment, gradient, share);
}

void TrackRefiner::learn(const TrainingStep& step, std::optional<std::size_t> sensor,
                         const PassResult& result) {
  const Camera& camera = step.camera;
  for (std::size_t index = 0; index < result.actors.size(); ++index) {
    const Sighting& seen = step.actors[index];
    // Moving an actor is moving the camera the other way.
    add(drive_.actors[seen.body - 1].track, starts_[seen.body - 1], camera.time,
        gradient_of({}, seen.camera.pose.position, result.actors[index], -1));
  }
  if (!step.finds_camera_gradient) return;
  const CameraGradient<float>& d = result.findings.camera;
  add(drive_.ego, starts_[drive_.actors.size()], camera.time,
      gradient_of(drive_.ego.at(camera.time), camera.pose.position, d));
  if (sensor)
    add_scaled(run_.tracks[starts_.back() + *sensor].pose_moment,
               gradient_of(camera.pose.rigid(), camera.pose.position, d), 1);
}

std::optional<Six> TrackRefiner::step_of(std::size_t state) {
  auto& [moments, variances] = run_.tracks[state];
  const Six step = adam_step(moments, variances);
  return variances != Six{} ? std::optional(step) : std::nullopt;
}

// What the splats could follow is taken out, or the two would drift together: for an actor, what all keys
// have in common; for the vehicle, whatever stretches or bends the street slowly.
std::vector<Six> TrackRefiner::steps_of(const Track& track, std::size_t first_state) {
  const std::vector<TrackKey>& keys = track.keys;
  std::vector<Six> steps(keys.size());
  std::vector<std::size_t> seen;
  for (std::size_t key = 0; key < keys.size(); ++key) {
    const std::optional<Six> step = step_of(first_state + key);
    if (!step || is_held_out(keys[key])) continue;
    steps[key] = *step;
    seen.push_back(key);
  }
  if (seen.empty()) return steps;
  const std::vector<Six> own = steps;
  Six mean{};
  for (const std::size_t key : seen) add_scaled(mean, own[key], 1 / double(seen.size()));
  for (const std::size_t key : seen) {
    add_scaled(steps[key],
               &track == &drive_.ego ? trend_of(keys, own, seen, keys[key].time, recipe::kVehicleSpan) : mean,
               -1);
  }
  for (std::size_t key = 0; key < keys.size(); ++key) {
    const auto next = std::ranges::lower_bound(seen, key);
    if (next != seen.end() && *next == key) continue;
    const std::size_t before = next != seen.begin() ? next[-1] : *next,
                      after = next != seen.end() ? *next : before;
    const double share =
        after > before ? (keys[key].time - keys[before].time) / (keys[after].time - keys[before].time) : 0;
    add_scaled(steps[key], steps[before], 1 - share);
    add_scaled(steps[key], steps[after], share);
  }
  return steps;
}

void TrackRefiner::end_epoch() {
  const double cooling = std::pow(recipe::kFinalPoseRate, double(run_.step) / double(run_.steps));
  const auto refine = [&](Track& track, std::size_t first_state, double metres, double arm) {
    const std::vector<Six> steps = steps_of(track, first_state);
    for (std::size_t key = 0; key < steps.size(); ++key)
      track.keys[key].pose = moved(track.keys[key].pose, steps[key], metres * cooling, arm);
  };
  for (std::size_t index = 0; index < drive_.actors.size(); ++index) {
    Actor& actor = drive_.actors[index];
    refine(actor.track, starts_[index], recipe::kActorRate, length(actor.size));
  }
  if (!run_.remedies.poses) return;
  refine(drive_.ego, starts_[drive_.actors.size()], recipe::kVehicleRate, recipe::kVehicleArm);
  smooth_held_out(drive_.ego);
  for (std::size_t sensor = 0; sensor < drive_.cameras.size(); ++sensor) {
    // Without a lidar to hold the scene in place, the first camera does.
    const std::optional<Six> step = step_of(starts_.back() + sensor);
    if (!step || (sensor == 0 && (drive_.lidars.empty() || run_.ignores_lidar))) continue;
    Pose& mount = drive_.cameras[sensor].camera.pose;
    mount = Pose::of(moved(mount.rigid(), *step, recipe::kMountRate * cooling, recipe::kVehicleArm));
  }
}

}  // namespace msp
