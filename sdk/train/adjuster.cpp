#include "train/adjuster.h"

#include <algorithm>
#include <bit>

#include "math/update.h"
#include "train/photo_cache.h"
#include "train/pose_correction.h"
#include "train/recipe.h"

namespace msp {
namespace {

using Six = Adjustment::Six;

// The change that would bring the photo nearest to the render, by one step of Gauss and Newton.
Six tone_step(const PhotoFit& fit) {
  // A photo with a narrow range of levels cannot tell a bend from a gain.
  constexpr float kBendDamping = 2e-3F;
  Six step{};
  for (int c = 0; c < 3; ++c) {
    const float ffff = fit.ffff[c] + kBendDamping * fit.ff[c];
    const float determinant = fit.ff[c] * ffff - fit.fff[c] * fit.fff[c];
    if (!(determinant > 1e-9F)) continue;
    step[c] = clamp((ffff * fit.rf[c] - fit.fff[c] * fit.rff[c]) / determinant, -1.0F, 1.0F);
    step[3 + c] = clamp((fit.ff[c] * fit.rff[c] - fit.fff[c] * fit.rf[c]) / determinant, -1.0F, 1.0F);
  }
  return step;
}

}  // namespace

Camera Adjuster::camera(std::uint32_t view) const {
  Camera camera = run_.views[view].camera;
  if (moves_poses_) camera.pose = corrected(camera.pose, run_.views[view].adjustment.pose, distances_[view]);
  return camera;
}

void Adjuster::prepare(TrainingStep& step) const {
  const Remedies& remedies = run_.remedies;
  const Adjustment& own = run_.views[step.view].adjustment;
  step.finds_camera_gradient = remedies.poses;
  if (!remedies.exposure && !remedies.robust) return;
  step.retouch = {remedies.exposure ? std::bit_cast<Tone>(own.tone) : Tone{}};
  const bool is_lenient = (run_.step / run_.views.size() + step.view) % recipe::kLenientEvery == 0;
  const bool has_settled = progress() >= recipe::kOutliersFrom && run_.step >= recipe::kLeastStepsForOutliers;
  if (remedies.robust && own.misfit > 0 && has_settled && !is_lenient) {
    step.retouch->outlier_misfit = std::max(recipe::kLeastOutlier, recipe::kOutlierOverMean * own.misfit);
  }
}

void Adjuster::learn(const TrainingStep& step, const PassResult& result) {
  const Findings& findings = result.findings;
  Adjustment& own = run_.views[step.view].adjustment;
  const PhotoFit& fit = findings.photo;
  if (step.retouch && fit.cells > 0 && std::isfinite(fit.log2_misfit)) {
    const Six used = std::bit_cast<Six>(step.retouch->tone), change = tone_step(fit);
    own.cells += fit.cells;
    const float share = fit.cells / own.cells;
    for (std::size_t i = 0; i < used.size(); ++i) {
      own.wanted_tone[i] = std::lerp(own.wanted_tone[i], used[i] + change[i], share);
    }
    own.misfit = std::lerp(own.misfit, std::exp2(fit.log2_misfit / fit.cells), share);
  }
  if (!moves_poses_) return;
  const Six gradient = correction_gradient(step.camera.pose, findings.camera, distances_[step.view]);
  // A view may come in several windows.
  for (std::size_t i = 0; i < gradient.size(); ++i) own.pose_moment[i] += tamed(gradient[i]);
}

void Adjuster::end_epoch(int pyramid_level) {
  if (run_.remedies.exposure &&
      progress() < (run_.refining ? recipe::kRefinedTonesUntil : recipe::kTonesUntil))
    settle_tones();
  if (moves_poses_) move_poses(pyramid_level);
  for (TrainedView& view : run_.views) view.adjustment.cells = 0;
}

// What all photos want alike is for the model to learn. Taking it out keeps the tones neutral on average.
void Adjuster::settle_tones() {
  for (std::size_t i = 0; i < Six().size(); ++i) {
    const auto wanted = [&](const Adjustment& own) {
      return own.cells > 0 ? own.wanted_tone[i] - own.tone[i] : 0;
    };
    double mean = 0;
    for (const TrainedView& view : run_.views) mean += wanted(view.adjustment) / double(run_.views.size());
    for (TrainedView& view : run_.views) {
      view.adjustment.tone[i] += recipe::kToneRate * (wanted(view.adjustment) - float(mean));
    }
  }
}

void Adjuster::move_poses(int pyramid_level) {
  const double pixels = recipe::kPoseRate * std::pow(recipe::kFinalPoseRate, progress());
  for (TrainedView& view : run_.views) {
    const Camera seen = camera_at_level(downscaled(view.camera, run_.downscale), pyramid_level);
    // Of an orthographic lens, the focal length is no guide to the angle of a pixel.
    const bool is_parallel = seen.lens.model == LensModel::orthographic;
    const auto rate = float(pixels / (is_parallel ? seen.size.width : seen.lens.fx));
    Adjustment& own = view.adjustment;
    const Six step = adam_step(own.pose_moment, own.pose_variance);
    for (std::size_t i = 0; i < step.size(); ++i) own.pose[i] += rate * step[i];
  }
  keep_frame(run_.views, distances_);
}

}  // namespace msp
