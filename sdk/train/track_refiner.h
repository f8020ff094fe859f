#pragma once

#include "backend/pipeline.h"

namespace msp {

// Refines the tracks of a drive's actors between epochs. If the run refines poses, it does the same for the
// vehicle's track and the cameras' mounts. All sensors then share each correction, and the keys of a held-out
// frame follow those around them.
class TrackRefiner {
 public:
  // It changes the drive, and keeps its own state in the run.
  TrackRefiner(Drive& drive, TrainingRecord& run);

  // A lidar's step has no `sensor`.
  void learn(const TrainingStep& step, std::optional<std::size_t> sensor, const PassResult& result);
  void end_epoch();

 private:
  using Six = Adjustment::Six;

  bool is_held_out(const TrackKey& key) const;
  void smooth_held_out(Track& track) const;
  void add(const Track& track, std::size_t first_state, double time, const Six& gradient);
  // Takes a step of Adam, in units of its rate.
  std::optional<Six> step_of(std::size_t state);
  std::vector<Six> steps_of(const Track& track, std::size_t first_state);

  Drive& drive_;
  TrainingRecord& run_;
  // Where the states of each actor start, then those of the vehicle, then those of the mounts.
  std::vector<std::size_t> starts_;
};

}  // namespace msp
