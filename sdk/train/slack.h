#pragma once

#include <cmath>

#include "math/layout.h"

namespace msp {

// Leaves room for a page's splats to move and swell until it is next maintained.
inline PageBound with_slack(const PageBound& tight) {
  // As a share of the page's size and in sigmas of its largest splat; and how far that may swell, as a log.
  constexpr float kSlackOfSize = 0.25F, kSlackInSigmas = 3, kLogSwell = 0.7F;
  const float slack =
      kSlackOfSize * max_element(tight.max - tight.min) + kSlackInSigmas * std::exp(tight.max_log_scale);
  const Vec3f margin{slack, slack, slack};
  return {tight.min - margin, tight.max + margin, tight.max_log_scale + kLogSwell};
}

}  // namespace msp
