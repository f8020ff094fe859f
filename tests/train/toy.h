// A tiny capture held in memory, and what the trainer tests do with it.
#pragma once

#include "backend/on_device.h"
#include "backend/scenes.h"
#include "train/trainer.h"

namespace msp::test {

inline constexpr std::uint32_t kToyHoldout = 8;

// A lumpy, coloured ball of radius 1, photographed by the reference renderer from all round with a landscape
// and a portrait camera. Its points are a rough sample of it.
Capture toy_capture();

// The same photos, in a world that is scaled and then shifted.
Capture transformed(Capture capture, double scale, const Vec3d& shift);

// Enough steps for several rounds of growth.
TrainOptions toy_options();

// The mean over the photos that kToyHoldout keeps out, in decibels.
double held_out_psnr(Trainer& trainer, const Capture& capture);

class ToyTraining : public OnDevice {
 protected:
  // A trainer at step 0, or where the checkpoint left off.
  std::unique_ptr<Trainer> start(const SceneSource* checkpoint = nullptr) const;
  // One that has taken every step.
  std::unique_ptr<Trainer> train(const SceneSource* checkpoint = nullptr) const;

  // On the CPU, every bit of both checkpoints is equal. On a GPU, the order of atomic sums sends runs apart,
  // and they stay within 1.5 dB of each other on held-out photos and 15% in their number of splats.
  void expect_same_result(Trainer& a, Trainer& b) const;

  Capture capture_ = toy_capture();
  TrainOptions options_ = toy_options();
};

// Every float of a trainer's checkpoint, with its pages' origins and bounds.
std::vector<double> state_of(Trainer& trainer);

}  // namespace msp::test
