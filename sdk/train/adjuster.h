#pragma once

#include <span>

#include "backend/pipeline.h"
#include "scene/training_record.h"

namespace msp {

// Fits what belongs to each photo and not to the scene: its tone, the error in its pose, and how far its
// colours may be from the model's before they are taken for something that moved. Passes report some steps
// late, and no view is needed twice in an epoch, so their findings take effect between epochs.
class Adjuster {
 public:
  // All that it learns is kept in the run's views. `distances` are those from each view to its subject. It
  // leaves poses alone if the cameras are on a rig.
  Adjuster(TrainingRecord& run, std::span<const double> distances, bool has_rig = false)
      : run_(run), distances_(distances), moves_poses_(run.remedies.poses && !has_rig) {}

  // With its pose refined, before any downscale.
  Camera camera(std::uint32_t view) const;
  // Fills in what the step is to do to its photo and to find out.
  void prepare(TrainingStep& step) const;
  void learn(const TrainingStep& step, const PassResult& result);
  // `pyramid_level` is that of the steps to come.
  void end_epoch(int pyramid_level);

 private:
  double progress() const { return double(run_.step) / double(run_.steps); }
  void settle_tones();
  void move_poses(int pyramid_level);

  TrainingRecord& run_;
  std::span<const double> distances_;
  bool moves_poses_;
};

}  // namespace msp
