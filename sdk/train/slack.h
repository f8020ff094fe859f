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

// Keeps the splats of an actor about its box, with room for mirrors, limbs and a shadow, or they would spread
// over the street behind it. In metres.
inline PageBound held_to_box(const PageBound& bound, const Vec3d& size) {
  const Vec3f half = cast<float>(size * 0.55 + Vec3d{0.3, 0.3, 0.05}), least = half * -1.0F;
  return {min(max(bound.min, least), half), min(max(bound.max, least), half),
          min(bound.max_log_scale, std::log(max_element(half) / 4))};
}

}  // namespace msp
