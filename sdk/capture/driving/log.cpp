#include "capture/driving/log.h"

#include <algorithm>

#include "scene/quantile.h"

namespace msp {
namespace {

Rigid median_pose(const std::vector<TrackKey>& keys) {
  const Mat3d& middle = keys[keys.size() / 2].pose.rotation;
  std::vector<Vec3d> positions, turns;
  for (const TrackKey& key : keys) {
    positions.push_back(key.pose.position);
    turns.push_back(turn_of(key.pose.rotation * transposed(middle)));
  }
  return {rotation_of(quantile_of(turns, 0.5)) * middle, quantile_of(positions, 0.5)};
}

bool stands_still(const Actor& actor, const Rigid& median) {
  // Metres, a share of its length, radians, and metres a second.
  constexpr double kJitter = 0.1, kJitterShare = 0.1, kTurnJitter = 0.2, kLeastSpeed = 0.5;
  const std::vector<TrackKey>& keys = actor.track.keys;
  const auto is_near = [&](const TrackKey& key) {
    return length(key.pose.position - median.position) <= kJitter + kJitterShare * actor.size.x &&
           length(turn_of(key.pose.rotation * transposed(median.rotation))) <= kTurnJitter;
  };
  // What is only glimpsed does not get far, however fast it is.
  const double way = length(keys.back().pose.position - keys.front().pose.position);
  return way < kLeastSpeed * (keys.back().time - keys.front().time) && std::ranges::all_of(keys, is_near);
}

}  // namespace

Photo photo_at(const Drive& drive, std::size_t camera, std::size_t frame, double time) {
  return {.camera = drive.camera(camera, time - drive.cameras[camera].camera.time),
          .frame = std::uint32_t(frame),
          .sensor = std::uint32_t(camera)};
}

Sweep sweep_at(const Drive& drive, std::size_t lidar, std::size_t frame, double time) {
  const Rigid vehicle = drive.ego.at(time), pose = vehicle * drive.lidars[lidar].mount;
  return {.frame = std::uint32_t(frame),
          .lidar = std::uint32_t(lidar),
          .time = time,
          .pose = pose,
          .velocity = drive.ego.velocity(time).at(pose.position - vehicle.position)};
}

void measure_delays(Capture& capture) {
  Drive& drive = *capture.drive;
  std::vector<std::vector<double>> cameras(drive.cameras.size()), lidars(drive.lidars.size());
  for (const Photo& photo : capture.photos)
    cameras[photo.sensor].push_back(photo.camera.time - drive.frames[*photo.frame]);
  for (const Sweep& sweep : capture.sweeps)
    lidars[sweep.lidar].push_back(sweep.time - drive.frames[sweep.frame]);
  const auto median = [](const std::vector<double>& delays) {
    return delays.empty() ? 0 : quantile_of(delays, 0.5);
  };
  for (std::size_t i = 0; i < cameras.size(); ++i) drive.cameras[i].camera.time = median(cameras[i]);
  for (std::size_t i = 0; i < lidars.size(); ++i) drive.lidars[i].delay = median(lidars[i]);
}

Actor tidied(Actor actor, std::span<const double> labelled) {
  const double period =
      (labelled.back() - labelled.front()) / double(std::max<std::size_t>(labelled.size() - 1, 1));
  std::vector<TrackKey>& keys = actor.track.keys;
  std::ranges::stable_sort(keys, {}, &TrackKey::time);
  // Where a spinning lidar's sweeps meet, two frames can see an actor at nearly one time.
  const auto twins = std::ranges::unique(
      keys, [&](const TrackKey& a, const TrackKey& b) { return b.time - a.time <= period / 4; });
  keys.erase(twins.begin(), twins.end());
  if (const Rigid median = median_pose(keys); stands_still(actor, median)) {
    keys = {{keys[keys.size() / 2].time, median}};
    return actor;
  }
  const double appears = keys.front().time - period / 2, leaves = keys.back().time + period / 2;
  if (appears > labelled.front()) actor.appears = appears;
  if (leaves < labelled.back()) actor.leaves = leaves;
  return actor;
}

void check_drive(const Drive& drive, const std::filesystem::path& place) {
  if (const std::string fault = drive.fault(); !fault.empty())
    fail(Status::corrupt, "{}: {}", place.string(), fault);
}

void warn_of_gaps(const std::filesystem::path& place, std::size_t found, std::size_t expected,
                  const Monitor& monitor) {
  if (found >= expected) return;
  monitor.warn(fmt::format("{}: {} of {} files are missing, so they are left out", place.string(),
                           expected - found, expected));
}

}  // namespace msp
