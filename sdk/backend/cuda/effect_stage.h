#pragma once

#include "backend/cuda/kernels.h"
#include "backend/cuda/runtime.h"

namespace msp {
struct LidarReturn;
struct NearBox;
}  // namespace msp

namespace msp::cuda {

// Backend::apply(). It enqueues its kernel, and the copies to the outputs.
class EffectStage {
 public:
  explicit EffectStage(Queue& queue) : queue_(queue) {}

  void apply(const Pass& pass, const View& view, const Effects& effects, const Target& target);

 private:
  void apply_to_pixels(const Pass& pass, const View& view, const Effects& effects, const Target& target);
  void apply_to_rays(const Pass& pass, const View& view, const Effects& effects, const Target& target);

  Queue& queue_;
  DeviceArray<NearBox> boxes_;
  DeviceArray<Vec3f> corners_;
  DeviceArray<std::uint32_t> photo_;
  DeviceArray<float> ranges_;  // Of a whole sweep, until its echoes come.
  DeviceArray<LidarReturn> returns_;
  DeviceArray<float> labels_;
};

}  // namespace msp::cuda
