#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "math/rates.h"
#include "scene/source.h"
#include "train/maintenance.h"

namespace msp {

// What happens at each step of a run. It depends only on the step's number, so a run resumes exactly.
class Schedule {
 public:
  explicit Schedule(const TrainingRecord& run);

  // Every view comes once in each epoch, in a new order.
  std::uint32_t view(std::uint64_t step);
  UpdateRates rates(std::uint64_t step) const;
  // Early steps see shrunk photos, and fewer SH bands than the scene will have.
  int pyramid_level(std::uint64_t step) const;
  int sh_degree(std::uint64_t step, int final_degree) const;
  Vec3f jittered(std::uint64_t step, const Vec3f& background) const;

  // Whether maintenance comes before this step.
  bool is_maintenance_point(std::uint64_t step) const;
  MaintenanceGoal maintenance_goal(std::uint64_t step) const;

 private:
  double progress(std::uint64_t step) const { return double(step) / double(steps_); }

  std::uint64_t steps_, max_splats_, seed_;
  std::uint64_t interval_;
  std::vector<std::uint32_t> order_;
  std::optional<std::uint64_t> order_epoch_;
};

}  // namespace msp
