#include "train/schedule.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "train/random.h"
#include "train/recipe.h"

namespace msp {
namespace {

// The halves of a split need about this many steps to settle.
constexpr std::uint64_t kLeastInterval = 40;
// Fewer maintenance points than this could not grow the model.
constexpr std::uint64_t kLeastMaintenancePoints = 16;

// Whole epochs if the run is long enough, so that every view has its say on every splat.
std::uint64_t maintenance_interval(std::uint64_t steps, std::uint64_t views) {
  const std::uint64_t wanted =
      std::max(kLeastInterval, std::uint64_t(double(steps) / recipe().maintenance_points));
  const std::uint64_t whole_epochs = std::max<std::uint64_t>(1, (wanted + views / 2) / views) * views;
  return views <= wanted ? whole_epochs : std::min(views, std::max(wanted, steps / kLeastMaintenancePoints));
}

}  // namespace

Schedule::Schedule(const TrainingRecord& run)
    : steps_(run.steps),
      max_splats_(run.max_splats),
      seed_(run.seed),
      interval_(maintenance_interval(run.steps, run.views.size())),
      order_(run.views.size()) {}

std::uint32_t Schedule::view(std::uint64_t step) {
  const std::uint64_t epoch = step / order_.size();
  if (epoch != order_epoch_) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::shuffle(order_, make_random(seed_, RandomUse::view_order, epoch));
    order_epoch_ = epoch;
  }
  return order_[step % order_.size()];
}

UpdateRates Schedule::rates(std::uint64_t step) const {
  const Recipe& r = recipe();
  const auto done = float(progress(step));
  const float cooling =
      std::lerp(1.0F, r.final_rates, std::max(0.0F, done - r.cooling_from) / (1 - r.cooling_from));
  UpdateRates rates = r.rates;
  rates.position *= std::pow(r.final_position_rate, done);
  for (float* rate :
       {&rates.log_scale, &rates.opacity, &rates.rotation, &rates.base_colour, &rates.higher_sh}) {
    *rate *= cooling;
  }
  return rates;
}

int Schedule::sh_degree(std::uint64_t step, int final_degree) const {
  return std::min(final_degree, int(progress(step) / recipe().band_interval));
}

MaintenanceGoal Schedule::maintenance_goal(std::uint64_t step) const {
  const Recipe& r = recipe();
  MaintenanceGoal goal{.saw_every_view = interval_ % order_.size() == 0};
  if (progress(step) <= r.growth_until) {
    const double full_size_step = double(steps_) * r.full_size_at;
    const auto size_at = [&](std::uint64_t at) {
      return std::pow(std::min(1.0, double(at) / full_size_step), r.growth_curve);
    };
    const double before = size_at(step - interval_);
    goal.share_of_room = before < 1 ? (size_at(step) - before) / (1 - before) : 1;
    goal.max_splats = max_splats_;
  }
  return goal;
}

}  // namespace msp
