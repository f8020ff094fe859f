#pragma once

#include <cstdint>

#include "math/rates.h"
#include "scene/source.h"
#include "train/maintenance.h"

namespace msp {

// What happens at each step of a run. It depends only on the step's number, so a run resumes exactly.
class Schedule {
 public:
  // `share_in_view` is as in Outlook.
  Schedule(const TrainingRecord& run, double share_in_view);

  UpdateRates rates(std::uint64_t step) const;
  // For a lidar, with no penalties and no change of colour.
  UpdateRates lidar_rates(std::uint64_t step) const;
  // Early steps see shrunk photos, and fewer SH bands than the scene will have.
  int pyramid_level(std::uint64_t step) const;
  int sh_degree(std::uint64_t step, int final_degree) const;
  Vec3f jittered(std::uint64_t step, const Vec3f& background) const;

  // Whether a round of maintenance begins before this step.
  bool begins_round(std::uint64_t step) const;
  MaintenanceGoal maintenance_goal(std::uint64_t step, std::uint64_t last_round_step) const;

 private:
  double progress(std::uint64_t step) const { return double(step) / double(steps_); }

  std::uint64_t steps_, views_, seed_;
  bool refining_, fits_tones_;
  std::uint64_t interval_;
  float haste_, max_size_;
};

}  // namespace msp
