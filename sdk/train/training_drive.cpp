#include "train/training_drive.h"

#include <algorithm>
#include <numeric>

#include "train/continuation.h"
#include "train/nearest.h"
#include "train/recipe.h"

namespace msp {

Drive drive_to_train(const Drive& recorded, const TrainingRecord& run) {
  Drive drive = recorded;
  if (run.ignores_actors) drive.actors.clear();
  if (run.ignores_shutter) {
    for (RigCamera& own : drive.cameras) own.camera.shutter = {};
  }
  for (Actor& actor : drive.actors) {
    std::vector<TrackKey> keys = actor.track.keys;
    std::erase_if(keys, [&](const TrackKey& key) {
      return is_frame_held_out(std::uint32_t(nearest_of(drive.frames, key.time)), run.holdout);
    });
    // With one key it would stand still.
    if (keys.size() > 1) actor.track.keys = std::move(keys);
  }
  return drive;
}

std::vector<Sweep> sweeps_to_train(const Capture& capture, const TrainingRecord& run) {
  std::vector<Sweep> sweeps;
  std::ranges::copy_if(capture.sweeps, std::back_inserter(sweeps), [&](const Sweep& sweep) {
    return !run.ignores_lidar && !is_frame_held_out(sweep.frame, run.holdout);
  });
  return sweeps;
}

void limit_sight(std::span<Photo> photos) {
  Box path;
  for (const Photo& photo : photos) path.include(photo.camera.pose.position);
  for (Photo& photo : photos) {
    const Vec3d& eye = photo.camera.pose.position;
    const double furthest = length(max(path.max - eye, eye - path.min));
    if (furthest > recipe::kDriveSight) photo.camera.blind = {recipe::kDriveSight, furthest};
  }
}

Camera as_refined(Camera camera, std::optional<std::size_t> sensor, const Drive& recorded,
                  const Drive& refined) {
  Rigid mount = recorded.ego.at(camera.time).inverse() * camera.pose.rigid();
  if (sensor && *sensor < std::min(recorded.cameras.size(), refined.cameras.size())) {
    mount = mount * recorded.cameras[*sensor].camera.pose.rigid().inverse() *
            refined.cameras[*sensor].camera.pose.rigid();
  }
  camera.pose = Pose::of(refined.ego.at(camera.time) * mount);
  return camera;
}

Capture refined_by(const SceneSource& scene, Capture capture) {
  const std::shared_ptr<const RebuiltDrive> refined = capture.drive ? scene.drive() : nullptr;
  const std::optional<TrainingRecord> record = refined ? scene.training() : std::nullopt;
  if (!record || !was_trained_on(*record, capture)) return capture;
  Drive& drive = *capture.drive;
  for (Photo& photo : capture.photos) {
    photo.camera = as_refined(photo.camera, photo.sensor, drive, *refined);
    if (record->ignores_shutter) photo.camera.shutter = {};
  }
  for (Sweep& sweep : capture.sweeps)
    sweep.pose = refined->ego.at(sweep.time) * drive.ego.at(sweep.time).inverse() * sweep.pose;
  drive.ego = refined->ego;
  if (drive.cameras.size() == refined->cameras.size()) drive.cameras = refined->cameras;
  return capture;
}

SweepSchedule::SweepSchedule(std::vector<Sweep> sweeps, std::vector<Lidar> lidars,
                             std::span<const Photo> photos)
    : sweeps_(photos.size()), lidars_(std::move(lidars)) {
  std::vector<std::size_t> views(photos.size());
  std::iota(views.begin(), views.end(), 0);
  const auto time_of = [&](std::size_t view) { return photos[view].camera.time; };
  std::ranges::stable_sort(views, {}, time_of);
  for (Sweep& sweep : sweeps)
    sweeps_[views[nearest_of(views, sweep.time, time_of)]].push_back(std::move(sweep));
}

std::vector<SweepSchedule::Rays> SweepSchedule::read(std::size_t view) const {
  std::vector<Rays> all;
  for (const Sweep& sweep : of(view)) {
    std::vector<LidarRay> rays = rays_of(sweep.read(), lidar(sweep));
    const auto pixel_of = [](const LidarRay& ray) { return std::pair(int(ray.u), int(ray.v)); };
    rays.erase(std::ranges::unique(rays, {}, pixel_of).begin(), rays.end());
    all.push_back(std::make_shared<const std::vector<LidarRay>>(rays.begin(), rays.end()));
  }
  return all;
}

}  // namespace msp
