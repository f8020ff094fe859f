#include "capture/driving/posed_log.h"

#include <algorithm>
#include <map>

#include "capture/driving/log.h"
#include "capture/driving/survey.h"
#include "scene/quantile.h"
#include "scene/validity.h"

namespace msp {
namespace {

// From the sensor that recorded most, since a log's sensors need not agree on the time of a pose.
Track track_of_vehicle(const Capture& capture) {
  const Drive& drive = *capture.drive;
  std::vector<std::vector<TrackKey>> tracks(drive.lidars.size() + drive.cameras.size());
  for (const Sweep& sweep : capture.sweeps)
    tracks[sweep.lidar].push_back({sweep.time, sweep.pose * drive.lidars[sweep.lidar].mount.inverse()});
  for (const Photo& photo : capture.photos) {
    const Rigid mount = drive.cameras[photo.sensor].camera.pose.rigid();
    tracks[drive.lidars.size() + photo.sensor].push_back(
        {photo.camera.time, photo.camera.pose.rigid() * mount.inverse()});
  }
  std::vector<TrackKey> keys = std::ranges::max(tracks, {}, [](const auto& track) { return track.size(); });
  std::ranges::stable_sort(keys, {}, &TrackKey::time);
  keys.erase(std::ranges::unique(keys, {}, &TrackKey::time).begin(), keys.end());
  return {std::move(keys)};
}

void move_origin(PosedLog& log, Vec3d to) {
  const auto move = [&](Vec3d& position) { position = position - to; };
  for (TrackKey& key : log.capture.drive->ego.keys) move(key.pose.position);
  for (Photo& photo : log.capture.photos) move(photo.camera.pose.position);
  for (Sweep& sweep : log.capture.sweeps) move(sweep.pose.position);
  for (BoxLabel& box : log.boxes) move(box.key.pose.position);
}

void survey_lidar(Capture& capture, std::size_t index) {
  std::vector<const Sweep*> own;
  for (const Sweep& sweep : capture.sweeps) {
    if (sweep.lidar == index) own.push_back(&sweep);
  }
  const std::vector<Cloud> sample = sample_sweeps(own.size(), [&](std::size_t i) { return own[i]->read(); });
  Lidar& lidar = capture.drive->lidars[index];
  lidar = with_context(own.front()->name, [&] { return surveyed(lidar, sample); });
}

std::vector<Actor> actors_of(const PosedLog& log) {
  std::map<std::string_view, std::vector<const BoxLabel*>> by_name;
  for (const BoxLabel& box : log.boxes) by_name[box.name].push_back(&box);
  std::vector<Actor> actors;
  for (const auto& [name, boxes] : by_name) {
    Actor actor{std::string(name), boxes.front()->kind};
    std::vector<Vec3d> sizes;
    for (const BoxLabel* box : boxes) {
      sizes.push_back(box->size);
      actor.track.keys.push_back(box->key);
    }
    actor.size = quantile_of(sizes, 0.5);
    actors.push_back(tidied(std::move(actor), log.labelled));
  }
  return actors;
}

}  // namespace

Capture completed(PosedLog log, const std::filesystem::path& place) {
  Capture& capture = log.capture;
  Drive& drive = *capture.drive;
  if (capture.photos.empty()) fail(Status::io, "{}: none of its photos was found", place.string());
  drive.ego = track_of_vehicle(capture);
  move_origin(log, drive.ego.keys.front().pose.position);
  for (std::size_t lidar = 0; lidar < drive.lidars.size(); ++lidar) survey_lidar(capture, lidar);
  check_drive(drive, place);
  for (Photo& photo : capture.photos)
    photo.camera.velocity = photo_at(drive, photo.sensor, *photo.frame, photo.camera.time).camera.velocity;
  for (Sweep& sweep : capture.sweeps)
    sweep.velocity = sweep_at(drive, sweep.lidar, sweep.frame, sweep.time).velocity;
  measure_delays(capture);
  std::ranges::sort(log.labelled);
  drive.actors = actors_of(log);
  return std::move(capture);
}

}  // namespace msp
