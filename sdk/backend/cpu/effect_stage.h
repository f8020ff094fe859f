#pragma once

#include <vector>

#include "backend/cpu/kernels.h"

namespace msp::cpu {

// Backend::apply().
class EffectStage {
 public:
  void apply(const View& view, const Effects& effects, Planes& planes);

 private:
  void apply_to_rays(const View& view, const Effects& effects, const Planes& planes);

  std::vector<float> ranges_;  // Of a whole sweep, until its echoes come.
};

}  // namespace msp::cpu
