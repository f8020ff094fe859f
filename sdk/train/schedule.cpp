#include "train/schedule.h"

#include <algorithm>
#include <cmath>

#include "train/random.h"
#include "train/recipe.h"

namespace msp {
namespace {

// The halves of a split need about this many steps to settle.
constexpr std::uint64_t kLeastInterval = 40;
// Fewer rounds than this could not grow the model.
constexpr std::uint64_t kLeastRounds = 16;
// Once growth has ended, only pruning and bounds need maintenance, and less often.
constexpr std::uint64_t kSettledIntervals = 4;

// Whole epochs if the run is long enough, so that every view has its say on every splat.
std::uint64_t maintenance_interval(std::uint64_t steps, std::uint64_t views) {
  const std::uint64_t wanted = std::max(kLeastInterval, steps / recipe::kMaintenanceRounds);
  const std::uint64_t whole_epochs = std::max<std::uint64_t>(1, (wanted + views / 2) / views) * views;
  return views <= wanted ? whole_epochs : std::min(views, std::max(wanted, steps / kLeastRounds));
}

float haste_for(double updates) {
  return float(std::clamp(std::sqrt(recipe::kFullUpdates / updates), 1.0, recipe::kMostHaste));
}

}  // namespace

Schedule::Schedule(const TrainingRecord& run, double share_in_view)
    : steps_(run.steps),
      views_(run.views.size()),
      seed_(run.seed),
      refining_(run.refining),
      fits_tones_(run.remedies.exposure),
      interval_(maintenance_interval(steps_, views_)),
      haste_(refining_ ? 1 : haste_for(double(steps_) * share_in_view)),
      max_size_(std::clamp(float(recipe::kSizePerShare * share_in_view), recipe::kLeastMaxSize,
                           recipe::kRates.max_size)) {}

UpdateRates Schedule::rates(std::uint64_t step) const {
  const auto done = float(progress(step));
  const float cooling = std::lerp(1.0F, recipe::kFinalRates,
                                  std::max(0.0F, done - recipe::kCoolingFrom) / (1 - recipe::kCoolingFrom));
  UpdateRates rates = recipe::kRates;
  rates.max_size = max_size_;
  rates.position *= std::pow(recipe::kFinalPositionRate, done);
  for (float* rate :
       {&rates.log_scale, &rates.opacity, &rates.rotation, &rates.base_colour, &rates.higher_sh}) {
    *rate *= cooling;
  }
  // Not the higher SH bands, which would soon fit the few views of a splat at the cost of all others.
  for (float* rate : {&rates.opacity, &rates.base_colour}) *rate *= haste_;
  return rates;
}

UpdateRates Schedule::lidar_rates(std::uint64_t step) const {
  UpdateRates own = rates(step);
  own.opacity_penalty = own.size_penalty = own.near_penalty = own.base_colour = 0;
  // It keeps its share of the pull on a splat while photos are shrunk.
  own.range_weight = recipe::kRangeWeight / float(1 << 2 * pyramid_level(step));
  own.echo = recipe::kEchoRate * own.rotation / recipe::kRates.rotation;
  return own;
}

int Schedule::pyramid_level(std::uint64_t step) const {
  if (refining_) return 0;
  return int(progress(step) < recipe::kQuarterSizeUntil) + int(progress(step) < recipe::kHalfSizeUntil);
}

int Schedule::sh_degree(std::uint64_t step, int final_degree) const {
  if (refining_) return final_degree;
  const double delay = fits_tones_ ? recipe::kTonesUntil - recipe::kBandInterval : 0;
  return std::clamp(int((progress(step) - delay) / recipe::kBandInterval), 0, final_degree);
}

Vec3f Schedule::jittered(std::uint64_t step, const Vec3f& background) const {
  std::mt19937_64 random = make_random(seed_, RandomUse::background, step);
  std::uniform_real_distribution<float> level;
  const Vec3f colour{level(random), level(random), level(random)};
  return background + (colour - background) * recipe::kBackgroundJitter;
}

bool Schedule::begins_round(std::uint64_t step) const {
  const std::uint64_t interval =
      progress(step) <= recipe::kGrowthUntil ? interval_ : kSettledIntervals * interval_;
  return !refining_ && step > 0 && step % interval == 0;
}

MaintenanceGoal Schedule::maintenance_goal(std::uint64_t step, std::uint64_t last_round_step) const {
  const std::uint64_t first_whole_epoch = (last_round_step + views_ - 1) / views_;
  MaintenanceGoal goal{.grows = progress(step) <= recipe::kGrowthUntil,
                       .saw_every_view = first_whole_epoch < step / views_};
  if (goal.grows) {
    const double full_size_step = double(steps_) * recipe::kFullSizeAt;
    const auto size_at = [&](std::uint64_t at) {
      return std::pow(std::min(1.0, double(at) / full_size_step), recipe::kGrowthPower);
    };
    const double before = size_at(step - interval_);
    goal.share_of_room = before < 1 ? (size_at(step) - before) / (1 - before) : 1;
  }
  return goal;
}

}  // namespace msp
