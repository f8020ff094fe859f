#pragma once

#include "math/scalar.h"

namespace msp {

// What one update does. The loss behind the gradients is summed over pixels, and averaged over channels.
struct UpdateRates {
  // Adam's learning rates.
  float position = 0;  // As a share of the splat's distance from the camera, so it has no unit.
  float log_scale = 0;
  float opacity = 0;
  float rotation = 0;
  float base_colour = 0;
  float higher_sh = 0;

  float beta1 = 0.9F;
  float beta2 = 0.999F;

  // Added to the loss for each splat in view, times its opacity.
  float opacity_penalty = 0;
  // The same, times the sum of its three sigmas as seen from the camera, in radians.
  float size_penalty = 0;
  // The same, for each pixel that a splat covers: in full at the camera, falling to nothing at `clear_depth`.
  // It removes the haze that would otherwise explain one photo's exposure or shadows.
  float near_penalty = 0;
  float clear_depth = 0;
  // Where a depth was measured, the same for each pixel: times how far the splat is from it, as a share of
  // its distance; and, if it is too far in front to belong to that surface, in full.
  float depth_penalty = 0, obstruction_penalty = 0;

  // For a lidar's passes: what a ray that agrees with its range is worth beside a pixel, and the share of the
  // way to what was measured that an echo moves.
  float range_weight = 1, echo = 0;

  // No sigma ends the update longer than this many times the splat's distance from the camera. A splat that
  // reaches the cameras is not drawn from where its centre is behind them, and veils the views from
  // elsewhere.
  float max_size = HUGE_VALF;

  // An actor may come nearer than anything in the street.
  MSP_HD UpdateRates for_actors() const {
    UpdateRates rates = *this;
    rates.clear_depth = 0;
    return rates;
  }
};

}  // namespace msp
