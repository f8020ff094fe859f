#pragma once

#include "capture/capture.h"
#include "render/renderer.h"

namespace msp {

// Along the rays of the held-out sweeps.
struct LidarScore {
  std::uint64_t sweeps = 0, returns = 0;
  // In metres, to a tenth of a millimetre and at most 10. A return that meets no surface counts as 10.
  double median_range_error = 0;
  double intensity_error = 0;  // The root mean square over the returns.
  double drop_accuracy = 0;    // The share of all rays for which it is right about whether they come back.
};

LidarScore score_sweeps(Renderer& renderer, Appearance appearance, const Capture& capture,
                        std::uint32_t holdout, const Monitor& monitor);

}  // namespace msp
