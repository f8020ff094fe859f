#pragma once

#include <span>

#include "scene/extent.h"
#include "scene/training_record.h"

namespace msp::levels {

// Finds PageRecord::grain from the cameras that a scene was trained on.
class GrainFinder {
 public:
  explicit GrainFinder(const std::optional<TrainingRecord>& training);

  // For the pages of one tile. If no camera saw it, they keep what they have.
  void mark(std::span<Page> pages) const;

 private:
  std::vector<Viewpoint> photos_;
  double downscale_ = 1;
};

}  // namespace msp::levels
