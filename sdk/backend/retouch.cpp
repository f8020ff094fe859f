#include "backend/retouch.h"

namespace msp {

RetouchPlan plan_retouch(const Retouch& retouch, ImageSize image, ImageSize window) {
  const std::uint32_t side = std::max(
      RetouchPlan::kLeastCellSide, (std::max(image.width, image.height) - 1) / RetouchPlan::kCellsAlong + 1);
  RetouchPlan plan{.outlier_misfit = retouch.outlier_misfit,
                   .cell_side = side,
                   .cells = {(window.width - 1) / side + 1, (window.height - 1) / side + 1}};
  for (int channel = 0; channel < 3; ++channel) {
    const float growth = std::exp(retouch.tone.bend[channel] / 255);
    float factor = std::exp(retouch.tone.gain[channel]);
    for (int level = 0; level < 256; ++level, factor *= growth) {
      plan.levels[channel][level] = std::uint8_t(min(float(level) * factor + 0.5F, 255.0F));
    }
  }
  return plan;
}

}  // namespace msp
