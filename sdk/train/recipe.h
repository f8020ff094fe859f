// The one set of defaults. Nothing here has a unit of length, and every schedule is a share of the run.
#pragma once

#include <cstdint>

#include "math/rates.h"
#include "math/rebuild.h"

namespace msp {

struct Recipe {
  // Seeding.
  float seed_opacity = 0.2F;
  float seed_size = 0.7F;    // Sigma, as a share of the distance to the nearest seeds.
  float near_plane = 0.01F;  // As a share of the usual distance from a camera to what it sees.
  float gap_cells = 20;

  // Optimising.
  float ssim_share = 0.2F;
  UpdateRates rates{.position = 2e-4F,
                    .log_scale = 7e-3F,
                    .opacity = 0.03F,
                    .rotation = 2e-3F,
                    .base_colour = 4e-3F,
                    .higher_sh = 2e-4F,
                    .opacity_penalty = 0.005F,
                    .size_penalty = 0.01F};
  float final_position_rate = 0.02F;  // As a share of the first. It falls exponentially.
  float final_rates = 0.2F;           // The same for the other rates, which hold until `cooling_from`.
  float cooling_from = 0.6F;
  float band_interval = 0.05F;  // Between one SH band and the next.

  // Growth and pruning.
  float maintenance_points = 80;
  float full_size_at = 0.5F;
  float growth_until = 0.8F;
  float growth_curve = 1;
  float most_split = 0.3F;  // The share of splats that one maintenance point may split.
  float least_opacity = 0.005F;
  float least_weight = 0.02F;  // In pixels, for each view that holds the splat.
  float error_power = 1, tension_power = 0, views_power = 0, weight_power = 0;
  SplitShape split{.offset = 0.8F, .long_axis_scale = 0.6F, .short_axis_scale = 0.9F, .opacity_scale = 0.8F};
};

const Recipe& recipe();

}  // namespace msp
