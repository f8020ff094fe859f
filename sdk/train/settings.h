#pragma once

#include "backend/device.h"
#include "capture/capture.h"
#include "scene/source.h"
#include "train/trainer.h"

namespace msp {

// A run with nothing left to choose, except the near plane of a new one, which seeding sets.
struct Settings {
  TrainingRecord run;
  Appearance appearance;
  std::vector<const Photo*> photos;  // Of the run's views.
};

// Checks the options, and takes what they leave unset from the checkpoint, the capture and the device.
Settings choose_settings(const Device& device, const Capture& capture, const TrainOptions& options,
                         const SceneSource* checkpoint);

}  // namespace msp
