#pragma once

#include "train/outlook.h"
#include "train/trainer.h"

namespace msp {

// A run with nothing left to choose, except the near plane of a new one, which seeding sets.
struct Settings {
  TrainingRecord run;
  Appearance appearance;
  bool is_background_free = false;  // Whether seeding may choose it.
  std::vector<Photo> photos;        // Of the run's views.
  Outlook outlook;
  Capacity capacity;
  std::uint64_t view_window = 0;  // From the next epoch on.
};

// The points that a run goes by, if they are more than the capture's own: with its lidar, or else with those
// that the training photos give where there are none.
std::optional<std::vector<SeedPoint>> more_points(const Capture& capture, const TrainOptions& options,
                                                  const Start& start, const Monitor& monitor);

// Checks the options and the budgets, and takes what they leave unset from the checkpoint, the capture and
// the device.
Settings choose_settings(const Device& device, const Capture& capture, const PointIndex& points,
                         const TrainOptions& options, const Start& start);

}  // namespace msp
