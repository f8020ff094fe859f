#pragma once

#include <array>
#include <cstdint>

#include "backend/page_cache.h"

namespace msp {

struct TrainingStep {
  Camera camera;
  Appearance appearance;
  PhotoId photo = 0;
  // loss = (1 - share) * L1 + share * (1 - SSIM), with SSIM's window reading zeros beyond the image.
  float ssim_share = 0;
  UpdateRates rates;
};

// Runs a back end's stages in order, several steps ahead of the device, and replays those that it drops.
class Pipeline {
 public:
  Pipeline(Backend& backend, const PageCache& cache) : backend_(backend), cache_(cache) {}

  // Waits only for the step kMaxPassesInFlight before this one.
  void train(const TrainingStep& step);
  // Waits for every step.
  void drain();
  // Drains, then renders.
  void render(const Camera& camera, const Appearance& appearance, const Frame& frame);

  // The mean loss over the pixels of the latest step that has finished.
  float loss() const { return loss_; }

 private:
  struct Pass {
    TrainingStep step;
    View view;
  };

  Pass& pass(std::uint64_t number) { return passes_[number % passes_.size()]; }
  void draw(const View& view, Purpose purpose);
  void submit(const Pass& pass);
  void retire_oldest();

  Backend& backend_;
  const PageCache& cache_;
  std::array<Pass, kMaxPassesInFlight> passes_;
  std::uint64_t submitted_ = 0, retired_ = 0;
  View frame_view_;
  float loss_ = 0;
};

}  // namespace msp
