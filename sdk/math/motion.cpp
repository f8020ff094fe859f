#include "math/motion.h"

#include <algorithm>

namespace msp {
namespace {

Vec3d turn_between(const TrackKey& from, const TrackKey& to) {
  return turn_of(to.pose.rotation * transposed(from.pose.rotation));
}

Velocity mean_velocity(const TrackKey& from, const TrackKey& to) {
  const double rate = 1 / (to.time - from.time);
  return {(to.pose.position - from.pose.position) * rate, turn_between(from, to) * rate};
}

// That of the parabola through a key and its neighbours.
Velocity velocity_at_key(const std::vector<TrackKey>& keys, std::size_t key) {
  if (key == 0) return mean_velocity(keys[0], keys[1]);
  const Velocity before = mean_velocity(keys[key - 1], keys[key]);
  if (key + 1 == keys.size()) return before;
  const Velocity after = mean_velocity(keys[key], keys[key + 1]);
  const double share = (keys[key].time - keys[key - 1].time) / (keys[key + 1].time - keys[key - 1].time);
  return {before.linear + (after.linear - before.linear) * share,
          before.angular + (after.angular - before.angular) * share};
}

}  // namespace

Mat3d rotation_of(const Vec3d& turn) {
  const double angle = length(turn);
  const Vec3d axis = turn * (angle > 0 ? std::sin(angle / 2) / angle : 0);
  return rotation_matrix(Quat<double>{std::cos(angle / 2), axis.x, axis.y, axis.z});
}

Vec3d turn_of(const Mat3d& rotation) {
  const auto& [x, y, z] = rotation;
  const Vec3d sine = Vec3d{z.y - y.z, x.z - z.x, y.x - x.y} * 0.5;
  const double cosine = (x.x + y.y + z.z - 1) / 2, angle = std::atan2(length(sine), cosine);
  if (cosine > -0.9) return sine * (angle > 0 ? angle / length(sine) : 0);
  // Near half a turn the sine says little of the axis, and the symmetric part says all but its sign.
  const int largest = x.x >= std::max(y.y, z.z) ? 0 : (y.y >= z.z ? 1 : 2);
  Vec3d unit;
  unit[largest] = 1;
  const Vec3d axis = normalised(rotation * unit + unit * rotation - unit * (2 * cosine));
  return axis * std::copysign(angle, dot(axis, sine));
}

Rigid advanced(const Rigid& pose, const Velocity& velocity, double seconds) {
  // A chord of the bend points half way round it.
  return {rotation_of(velocity.angular * seconds) * pose.rotation,
          pose.position + rotation_of(velocity.angular * (seconds / 2)) * velocity.linear * seconds};
}

Track::Place Track::place(double time) const {
  if (keys.size() < 2) return {};
  const auto to = std::ranges::upper_bound(keys.begin() + 1, keys.end() - 1, time, {}, &TrackKey::time);
  const auto from = to - 1;
  return {std::size_t(from - keys.begin()), (time - from->time) / (to->time - from->time)};
}

Rigid Track::at(double time) const {
  if (keys.size() < 2) return keys.at(0).pose;
  const auto [key, s] = place(time);
  const TrackKey &from = keys[key], &to = keys[key + 1];
  const Vec3d chord = to.pose.position - from.pose.position;
  const auto lead = [&](std::size_t end) {
    return velocity_at_key(keys, end).linear * (to.time - from.time) - chord;
  };
  const Vec3d bulge = s > 0 && s < 1 ? (lead(key) * (1 - s) - lead(key + 1) * s) * (s * (1 - s)) : Vec3d{};
  return {rotation_of(turn_between(from, to) * s) * from.pose.rotation,
          from.pose.position + chord * s + bulge};
}

Velocity Track::velocity(double time) const {
  if (keys.size() < 2) return {};
  const auto [key, share] = place(time);
  const double s = std::clamp(share, 0.0, 1.0);
  const Velocity first = velocity_at_key(keys, key), last = velocity_at_key(keys, key + 1);
  const Vec3d mean = mean_velocity(keys[key], keys[key + 1]).linear;
  return {mean + (first.linear - mean) * ((1 - s) * (1 - 3 * s)) + (last.linear - mean) * (s * (3 * s - 2)),
          first.angular + (last.angular - first.angular) * s};
}

}  // namespace msp
