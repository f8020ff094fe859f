#include "train/adjuster.h"

#include <algorithm>
#include <bit>

#include "math/update.h"
#include "train/photo_cache.h"
#include "train/recipe.h"

namespace msp {
namespace {

using Six = Adjustment::Six;

// Along the camera's own axes: a turn in radians, and a shift as a share of the distance to the subject.
struct Motion {
  Vec3d turn, shift;
};

// A pose's first three numbers turn the camera. The rest move it, while it keeps facing its subject: a plain
// shift sideways would look so like a turn that the two could hardly be told apart.
Motion motion_of(const Six& pose) {
  return {{pose[0] + pose[4], pose[1] - pose[3], pose[2]}, {pose[3], pose[4], pose[5]}};
}

Six pose_gradient(const Motion& d) {
  return {float(d.turn.x),
          float(d.turn.y),
          float(d.turn.z),
          float(d.shift.x - d.turn.y),
          float(d.shift.y + d.turn.x),
          float(d.shift.z)};
}

// The change that would bring the photo nearest to the render, by one step of Gauss and Newton.
Six tone_step(const PhotoFit& fit, const Six& used) {
  // A photo with a narrow range of levels cannot tell a bend from a gain.
  const float kBendPrior = knob("BPRIOR", 2e-3);
  Six step{};
  for (int c = 0; c < 3; ++c) {
    const float ffff = fit.ffff[c] + kBendPrior * fit.ff[c],
                determinant = fit.ff[c] * ffff - fit.fff[c] * fit.fff[c];
    if (!(determinant > 1e-9F)) continue;
    const float rff = fit.rff[c] - knob("BPULL", 0) * kBendPrior * fit.ff[c] * used[3 + c];
    step[c] = clamp((ffff * fit.rf[c] - fit.fff[c] * rff) / determinant, -1.0F, 1.0F);
    step[3 + c] = clamp((fit.ff[c] * rff - fit.fff[c] * fit.rf[c]) / determinant, -1.0F, 1.0F);
  }
  return step;
}

}  // namespace

Camera Adjuster::camera(std::uint32_t view) const {
  Camera camera = run_.views[view].camera;
  if (!run_.remedies.poses) return camera;
  const auto [turn, shift] = motion_of(run_.views[view].adjustment.pose);
  const Mat3d axes = camera.pose.rotation, back = rotation_matrix(Quat<double>{-2, turn.x, turn.y, turn.z});
  camera.pose = {{back.x * axes, back.y * axes, back.z * axes},
                 camera.pose.position + shift * distances_[view] * axes};
  return camera;
}

void Adjuster::prepare(TrainingStep& step) const {
  const Remedies& remedies = run_.remedies;
  const Adjustment& own = run_.views[step.view].adjustment;
  step.finds_camera_gradient = remedies.poses;
  if (!remedies.exposure && !remedies.robust) return;
  step.retouch = {remedies.exposure ? std::bit_cast<Tone>(own.tone) : Tone{}};
  if (remedies.robust && own.misfit > 0 && progress() >= knob("RFROM", 0.15) &&
      (run_.step / run_.views.size() + step.view) %
              int(progress() < knob("RUNTIL", 1) ? knob("RSKIP", 1000) : 1000) !=
          0) {
    step.retouch->outlier_misfit = std::max(knob("RLEAST", 0.15), knob("RFACTOR", 4) * own.misfit);
  }
}

void Adjuster::learn(const TrainingStep& step, const Findings& findings) {
  Adjustment& own = run_.views[step.view].adjustment;
  const PhotoFit& fit = findings.photo;
  if (step.retouch && fit.cells > 0 && std::isfinite(fit.misfit)) {
    const Six used = std::bit_cast<Six>(step.retouch->tone), change = tone_step(fit, used);
    own.cells += fit.cells;
    const float share = fit.cells / own.cells;
    for (std::size_t i = 0; i < used.size(); ++i) {
      own.wanted_tone[i] = std::lerp(own.wanted_tone[i], used[i] + change[i], share);
    }
    own.misfit = std::lerp(own.misfit, fit.misfit / fit.cells, share);
  }
  if (!step.finds_camera_gradient) return;
  const Mat3d& axes = step.camera.pose.rotation;
  const Six gradient = pose_gradient({axes * cast<double>(findings.camera.turn),
                                      axes * cast<double>(findings.camera.shift) * distances_[step.view]});
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const float g = tamed(gradient[i]);
    float& variance = own.pose_variance[i];
    own.pose_moment[i] = std::lerp(g, own.pose_moment[i], knob("PB1", 0.5));
    variance = variance > 0 ? std::lerp(g * g, variance, knob("PB2", 0.9)) : g * g;
  }
}

void Adjuster::end_epoch(int pyramid_level) {
  if (run_.remedies.exposure && progress() >= knob("TFROM", 0.0) && progress() < knob("TUNTIL", 0.5))
    settle_tones();
  if (run_.remedies.poses && progress() >= knob("PFROM", 0.0)) move_poses(pyramid_level);
  for (TrainedView& view : run_.views) view.adjustment.cells = 0;
  if (knob("DEBUG", 0) > 0 && (run_.step / run_.views.size()) % int(knob("DEBUG", 0)) == 0) {  // KNOB
    fmt::print("{:.2f}", progress());
    for (std::size_t i = 0; i < 6; ++i) {
      double m = 0, s = 0;
      for (const TrainedView& view : run_.views) {
        const double x = run_.remedies.poses ? 57.3 * view.adjustment.pose[i] : view.adjustment.tone[i];
        m += x / run_.views.size();
        s += x * x / run_.views.size();
      }
      fmt::print("  {:+.3f}/{:.3f}", m, std::sqrt(s - m * m));
    }
    fmt::print("\n");
  }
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
      view.adjustment.tone[i] += knob("TRATE", 0.5) * (wanted(view.adjustment) - float(mean)) -
                                 knob("TDECAY", 0) * view.adjustment.tone[i];
    }
  }
}

void Adjuster::move_poses(int pyramid_level) {
  const double pixels = knob("PRATE", 0.5) * std::pow(knob("PFINAL", 0.05), progress());
  const std::vector<TrainedView> before = run_.views;
  for (TrainedView& view : run_.views) {
    const Camera seen = camera_at_level(downscaled(view.camera, run_.downscale), pyramid_level);
    // Of an orthographic lens, the focal length is no guide to the angle of a pixel.
    const bool is_parallel = seen.lens.model == LensModel::orthographic;
    const auto rate = float(pixels / (is_parallel ? seen.size.width : seen.lens.fx));
    Adjustment& own = view.adjustment;
    for (std::size_t i = 0; i < own.pose.size(); ++i) {
      if (own.pose_variance[i] > 0)
        own.pose[i] -=
            (i < 3 ? 1 : knob("PSHIFT", 1)) * rate * own.pose_moment[i] / std::sqrt(own.pose_variance[i]);
      own.pose[i] *= 1 - (i < 3 ? knob("PDECAY", 0) : knob("PDECAYS", 0));
    }
  }
  if (knob("PGAUGE", 1) == 0) return;
  if (knob("PHOLD", 1) > 0) {
    Mat3d m{{}, {}, {}};
    Vec3d b;
    for (std::size_t index = 0; index < run_.views.size(); ++index) {
      const Mat3d& axes = run_.views[index].camera.pose.rotation;
      const Vec3d rows[2] = {axes.y * (1 / distances_[index]), axes.x * (-1 / distances_[index])};
      for (int i = 0; i < 2; ++i) {
        m = {m.x + rows[i] * rows[i].x, m.y + rows[i] * rows[i].y, m.z + rows[i] * rows[i].z};
        b = b + rows[i] * double(run_.views[index].adjustment.pose[i] -
                                 (knob("PGAUGE", 1) == 2 ? 0 : before[index].adjustment.pose[i]));
      }
    }
    const double ridge = 1e-3 * (m.x.x + m.y.y + m.z.z);
    m.x.x += ridge;
    m.y.y += ridge;
    m.z.z += ridge;
    const Vec3d a =
        b * Mat3d{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)} * (1 / dot(m.x, cross(m.y, m.z)));
    for (std::size_t index = 0; index < run_.views.size(); ++index) {
      const Mat3d& axes = run_.views[index].camera.pose.rotation;
      run_.views[index].adjustment.pose[0] -= float(dot(axes.y, a) / distances_[index]);
      run_.views[index].adjustment.pose[1] += float(dot(axes.x, a) / distances_[index]);
    }
  }
  const auto centre = [&] {
    for (std::size_t i = 0; i < 6; ++i) {
      if ((int(knob("PCAM", 7)) >> i & 1) == 0) continue;
      double m = 0;
      for (const TrainedView& view : run_.views) m += view.adjustment.pose[i] / run_.views.size();
      for (TrainedView& view : run_.views) view.adjustment.pose[i] -= float(m);
    }
  };
  Vec3d middle;
  for (const TrainedView& view : run_.views)
    middle = middle + view.camera.pose.position * (1 / double(run_.views.size()));
  double outward = 0, spread = 0;
  for (std::size_t index = 0; index < run_.views.size(); ++index) {
    const Pose& pose = run_.views[index].camera.pose;
    const Vec3d arm = pose.rotation * (pose.position - middle) * (1 / distances_[index]);
    outward += dot(arm, motion_of(run_.views[index].adjustment.pose).shift);
    spread += dot(arm, arm);
  }
  for (std::size_t index = 0; index < run_.views.size(); ++index) {
    const Pose& pose = run_.views[index].camera.pose;
    const Vec3f shift = cast<float>(pose.rotation * (pose.position - middle) *
                                    (knob("PGAUGE", 1) == 2 ? 0 : outward / spread / distances_[index]));
    const Six part{-shift.y, shift.x, 0, shift.x, shift.y, shift.z};
    for (std::size_t i = 0; i < part.size(); ++i) run_.views[index].adjustment.pose[i] -= part[i];
  }
  Motion mean;
  for (std::size_t index = 0; index < run_.views.size(); ++index) {
    const TrainedView& view = run_.views[index];
    const auto [turn, shift] = motion_of(view.adjustment.pose);
    const double share = 1 / double(run_.views.size());
    mean = {mean.turn + turn * view.camera.pose.rotation * share,
            mean.shift + shift * view.camera.pose.rotation * share};
  }
  if (knob("PGAUGE", 1) == 2) mean.shift = {};
  for (TrainedView& view : run_.views) {
    const Vec3f turn = cast<float>(view.camera.pose.rotation * mean.turn),
                shift = cast<float>(view.camera.pose.rotation * mean.shift);
    const Six part{turn.x - shift.y, turn.y + shift.x, turn.z, shift.x, shift.y, shift.z};
    for (std::size_t i = 0; i < part.size(); ++i) view.adjustment.pose[i] -= part[i];
  }
  centre();
}

}  // namespace msp
