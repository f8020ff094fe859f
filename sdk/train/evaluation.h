#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/device.h"
#include "capture/capture.h"
#include "scene/source.h"
#include "train/lidar_score.h"
#include "train/metrics.h"

namespace msp {

// What is left unset comes from the scene's training record, if it has one.
struct EvaluateOptions {
  std::optional<std::uint32_t> downscale;  // At least 1. Otherwise 1.
  std::optional<std::uint32_t> holdout;    // At least 1. Otherwise 8, also if training held out nothing.
  std::optional<std::filesystem::path> report_folder;
};

struct ViewScore {
  std::string name;
  Score score;
};

struct Evaluation {
  std::uint32_t downscale = 1, holdout = 0;
  std::vector<ViewScore> views;
  std::uint64_t trained_views = 0;  // Those of `views` that the training record names.
  Score mean;
  LidarScore lidar;
};

// Renders the held-out views, and scores them against their photos laid over the scene's background. In a
// drive they take the pose and the tone that training found for their camera just before and after.
Evaluation evaluate(const Device& device, const SceneSource& scene, const Capture& recorded,
                    const EvaluateOptions& options, const Monitor& monitor);

}  // namespace msp
