#include "simulate/moves.h"

#include <fmt/core.h>

#include <algorithm>

namespace msp::simulate {
namespace {

constexpr std::size_t kMostKeys = 100000, kMostOffsets = 1000;
// Keys are at least this many seconds apart.
constexpr double kLeastStep = 1e-4;
// What goes slower than this, in metres a second, has no heading to speak of.
constexpr double kLeastSpeed = 0.1;

// Along the body's own axes.
struct Offset {
  double time = 0;
  Vec3d shift;
  double turn = 0;
  Vec3d drift;  // How fast the shift changes.
};

Offset read_offset(const Field& owner) {
  return {.shift = owner["shift"].vector(kMetres, {}), .turn = owner["turn"].number(kDegrees, 0) * kDegree};
}

template <class Key>
double read_time(const Field& key, const std::vector<Key>& earlier) {
  const double time = key["time"].number(kSeconds);
  if (!earlier.empty() && time < earlier.back().time + kLeastStep)
    key["time"].refuse(
        fmt::format("it is {}, which is not after the one before, {}", time, earlier.back().time));
  return time;
}

// It eases from each to the next, and holds still before the first and after the last.
Offset offset_at(const std::vector<Offset>& offsets, double time) {
  const auto to = std::ranges::upper_bound(offsets, time, {}, &Offset::time);
  if (to == offsets.begin()) return offsets.front();
  if (to == offsets.end()) return offsets.back();
  const Offset& from = *(to - 1);
  const double seconds = to->time - from.time, s = (time - from.time) / seconds, share = s * s * (3 - 2 * s);
  const Vec3d change = to->shift - from.shift;
  return {time, from.shift + change * share, from.turn + (to->turn - from.turn) * share,
          change * (6 * s * (1 - s) / seconds)};
}

// Those of the track, and enough to follow each change and to settle on either side of them all.
std::vector<double> key_times(const Track& track, const std::vector<Offset>& offsets) {
  constexpr int kKeysPerChange = 32;
  constexpr double kSettling = 0.05;
  std::vector<double> times(track.keys.size());
  std::ranges::transform(track.keys, times.begin(), &TrackKey::time);
  for (std::size_t index = 1; index < offsets.size(); ++index) {
    for (int step = 0; step < kKeysPerChange; ++step)
      times.push_back(std::lerp(offsets[index - 1].time, offsets[index].time, double(step) / kKeysPerChange));
  }
  for (int step = 0; step < 3 && offsets.size() > 1; ++step) {
    times.push_back(offsets.front().time - step * kSettling);
    times.push_back(offsets.back().time + step * kSettling);
  }
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times, [](double a, double b) { return b - a < kLeastStep / 2; }).begin(),
              times.end());
  return times;
}

// A body that drifts sideways as it goes forward also steers that way.
Track offset_track(const Track& track, const std::vector<Offset>& offsets) {
  Track result;
  for (const double time : key_times(track, offsets)) {
    const Rigid pose = track.at(time);
    const Offset offset = offset_at(offsets, time);
    const double forward = (track.velocity(time).linear * pose.rotation).x + offset.drift.x;
    const double steering = abs(forward) > kLeastSpeed ? std::atan(offset.drift.y / forward) : 0;
    result.keys.push_back({time, pose * Rigid{rotation_of({0, 0, offset.turn + steering}), offset.shift}});
  }
  return result;
}

std::optional<Mat3d> heading_at(const Track& track, double time) {
  const Vec3d way = track.velocity(time).linear;
  if (std::hypot(way.x, way.y) < kLeastSpeed) return {};
  return rotation_of({0, 0, std::atan2(way.y, way.x)});
}

}  // namespace

Mat3d read_rotation(const Field& field) {
  const Vec3d angles = field.vector(kDegrees, {}) * kDegree;
  return rotation_of({0, 0, angles.z}) * rotation_of({0, angles.y, 0}) * rotation_of({angles.x, 0, 0});
}

Rigid read_frame(const Field& owner, const Track& recorded_ego) {
  const Field time = owner["ego_time"];
  return time ? recorded_ego.at(time.number(kSeconds)) : Rigid{};
}

Track read_path(const Field& path, const Rigid& frame) {
  const std::vector<Field> keys = path.items(1, kMostKeys);
  Track track;
  for (const Field& key : keys) {
    key.with_keys({"time", "position", "rotation"});
    const double time = read_time(key, track.keys);
    track.keys.push_back({time, {read_rotation(key["rotation"]), key["position"].vector(kMetres)}});
  }
  // While it stands, it faces as it last went, or as it will first go.
  const auto goes = [&](const TrackKey& key) { return heading_at(track, key.time).has_value(); };
  const auto first = std::ranges::find_if(track.keys, goes);
  Mat3d heading = first != track.keys.end() ? heading_at(track, first->time).value_or(Mat3d{}) : Mat3d{};
  for (std::size_t index = 0; index < keys.size(); ++index) {
    heading = heading_at(track, track.keys[index].time).value_or(heading);
    if (!keys[index]["rotation"]) track.keys[index].pose.rotation = heading;
  }
  for (TrackKey& key : track.keys) key.pose = frame * key.pose;
  return track;
}

Track moved(const Field& owner, Track track, const Track& recorded_ego) {
  if (const Field path = owner["path"]) {
    track = read_path(path, read_frame(owner, recorded_ego));
  } else if (owner["ego_time"]) {
    owner["ego_time"].refuse("it needs a path");
  }
  if (owner["shift"] || owner["turn"]) track = offset_track(track, {read_offset(owner)});
  std::vector<Offset> offsets;
  for (const Field& key : owner["offsets"].items(1, kMostOffsets)) {
    Offset offset = read_offset(key.with_keys({"time", "shift", "turn"}));
    offset.time = read_time(key, offsets);
    offsets.push_back(offset);
  }
  return offsets.empty() ? track : offset_track(track, offsets);
}

}  // namespace msp::simulate
