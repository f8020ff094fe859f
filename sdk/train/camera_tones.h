#pragma once

#include "backend/retouch.h"
#include "capture/capture.h"
#include "scene/training_record.h"

namespace msp {

// The exposure of a drive's cameras at any time, from what was fitted to their training photos.
class CameraTones {
 public:
  CameraTones(const Capture& capture, const TrainingRecord& record);

  // Turns a render's R G B into what the photo's camera would have recorded.
  void apply(const Photo& photo, std::span<float> colour) const;

 private:
  struct Fitted {
    double time;
    Tone tone;
  };
  std::vector<std::vector<Fitted>> cameras_;  // Each in the order of time.
};

}  // namespace msp
