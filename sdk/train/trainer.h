#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "backend/pipeline.h"
#include "capture/capture.h"
#include "scene/page_store.h"

namespace msp {

// What is left unset comes from the checkpoint when resuming, and otherwise from the capture and the device.
struct TrainOptions {
  std::optional<std::uint64_t> steps;  // In all, counting those before a checkpoint.
  std::optional<std::uint64_t> max_splats;
  std::optional<std::uint64_t> seed;
  std::optional<std::uint32_t> downscale;
  std::optional<std::uint32_t> holdout;  // Every Nth photo; 0 for none.
  std::optional<int> sh_degree;
  std::optional<bool> antialiased;
  std::optional<Vec3f> background;
};

struct TrainStatus {
  std::uint64_t step = 0, steps = 0;
  std::uint64_t splats = 0, max_splats = 0;
  std::uint64_t views = 0;
  float loss = 0;            // Smoothed over recent steps.
  double train_seconds = 0;  // Within run(), by this trainer.
  std::uint64_t peak_device_bytes = 0, paged_in_bytes = 0;
};

// Fits splats to a capture. Use it from one thread at a time.
class Trainer {
 public:
  // Decodes the photos, then seeds the model or, given a checkpoint, resumes it. Logs the settings it picked.
  // Keeps neither the capture nor the checkpoint.
  Trainer(const Device& device, const Capture& capture, const TrainOptions& options,
          const SceneSource* checkpoint, const Monitor& monitor);
  ~Trainer();

  // Takes up to `count` more steps, stopping at the last one planned, and waits for them. Reports the stage
  // "training" after each. If the monitor cancels there, the trainer stays whole, and can be saved or run
  // again.
  void run(std::uint64_t count, const Monitor& monitor);

  // May be called from the monitor's callbacks too.
  TrainStatus status() const;
  Appearance appearance() const;
  // Draws the model as it stands, without changing the course of training.
  void render(const Camera& camera, const Appearance& appearance, const Frame& frame);
  // A copy of the model. With the optimiser it is a checkpoint.
  std::shared_ptr<PageStore> snapshot(WithOptimiser with_optimiser);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace msp
