// What a driving log adds to a training run.
#pragma once

#include "backend/pipeline.h"
#include "capture/capture.h"

namespace msp {

// The capture's drive as a run models it, before any refining. Actors lose the keys of held-out frames.
Drive drive_to_train(const Drive& recorded, const TrainingRecord& run);
std::vector<Sweep> sweeps_to_train(const Capture& capture, const TrainingRecord& run);

// Makes each camera blind to the far parts of the street, but not to what lies beyond it all, as the sky
// does.
void limit_sight(std::span<Photo> photos);

// A capture's camera, moved as training has moved the vehicle and the camera's mount. A lidar has no
// `sensor`.
Camera as_refined(Camera camera, std::optional<std::size_t> sensor, const Drive& recorded,
                  const Drive& refined);

// If the scene was rebuilt from this driving log, the log with its photos and sweeps where training found
// them to have been, and with shutters only if it modelled them. Any other capture stays as it is.
Capture refined_by(const SceneSource& scene, Capture capture);

// Shares out the sweeps among the photos, so that each is trained on once in an epoch, when its pages are at
// hand.
class SweepSchedule {
 public:
  using Rays = std::shared_ptr<const std::vector<LidarRay>>;

  SweepSchedule() = default;
  SweepSchedule(std::vector<Sweep> sweeps, std::vector<Lidar> lidars, std::span<const Photo> photos);

  std::span<const Sweep> of(std::size_t view) const {
    return view < sweeps_.size() ? sweeps_[view] : std::span<const Sweep>();
  }
  const Lidar& lidar(const Sweep& sweep) const { return lidars_[sweep.lidar]; }
  // For each of the view's sweeps, as a TrainingStep takes them. Thread-safe.
  std::vector<Rays> read(std::size_t view) const;

 private:
  std::vector<std::vector<Sweep>> sweeps_;  // For each view.
  std::vector<Lidar> lidars_;
};

}  // namespace msp
