#include "train/settings.h"

#include <algorithm>

#include "core/error.h"

namespace msp {
namespace {

// A splat's index within a view has 32 bits.
constexpr std::uint64_t kMaxSplats = std::uint64_t{1} << 31;

// Default run lengths. A CPU is some hundred times slower, so it gets a draft.
struct Effort {
  std::uint64_t least_steps, visits_per_view, most_splats;
};
constexpr Effort kGpuEffort{8000, 100, 10'000'000}, kCpuEffort{3000, 20, 200'000};
constexpr std::uint64_t kPixelsPerSplat = 80, kLeastDefaultSplats = 20'000;
// Pages with their optimiser rows, three times over for re-paging and growing the pool, then a view's
// buffers.
constexpr std::uint64_t kBytesPerSplat = 3 * (sizeof(SplatRows) + sizeof(OptimiserRows)) / kPageSize + 400;

void check(const TrainOptions& options) {
  if (options.steps == 0) fail(Status::argument, "steps must be at least 1");
  if (options.max_splats == 0) fail(Status::argument, "the splat cap must be at least 1");
  if (options.max_splats > kMaxSplats) {
    fail(Status::unsupported, "a cap of {} splats is past the limit of {}", options.max_splats.value_or(0),
         kMaxSplats);
  }
  if (options.downscale == 0) fail(Status::argument, "downscale must be at least 1");
  if (const int degree = options.sh_degree.value_or(0); degree < 0 || degree > kMaxShDegree) {
    fail(Status::argument, "the SH degree must be 0 to {}, not {}", kMaxShDegree, degree);
  }
  const Vec3f background = options.background.value_or(Vec3f{});
  for (int channel = 0; channel < 3; ++channel) {
    if (!(background[channel] >= 0 && background[channel] <= 1))
      fail(Status::argument, "the background must lie within 0 to 1");
  }
}

TrainingRecord record_of(const SceneSource& checkpoint) {
  std::optional<TrainingRecord> run = checkpoint.training();
  const SceneSummary& summary = checkpoint.summary();
  if (!run || (!summary.has_optimiser && summary.splats > 0)) {
    fail(Status::argument, "cannot resume from a scene with no optimiser state: use a checkpoint");
  }
  return *std::move(run);
}

// Allows for the rounding of a model saved as text.
bool has_same_pose(const TrainedView& now, const TrainedView& then) {
  constexpr double kTolerance = 1e-5;
  const Pose &a = now.camera.pose, &b = then.camera.pose;
  return length(a.position - b.position) <= kTolerance * length(b.position) &&
         length(a.rotation.x - b.rotation.x) + length(a.rotation.z - b.rotation.z) <= kTolerance;
}

// A resumed run must see the views that the checkpoint saw, or its holdout would be no holdout and its splats
// would lie in another frame.
void check_resumable(const Settings& settings, const TrainingRecord& before, const SceneSource& checkpoint,
                     const Capture& capture) {
  const TrainingRecord& run = settings.run;
  if (run.holdout != before.holdout) {
    fail(Status::argument, "cannot resume with holdout {}: the checkpoint was trained with holdout {}",
         run.holdout, before.holdout);
  }
  const auto [now, then] =
      std::ranges::mismatch(run.views, before.views, {}, &TrainedView::name, &TrainedView::name);
  if (now != run.views.end() || then != before.views.end()) {
    fail(Status::argument, "{}: the checkpoint was trained on other photos; the first to differ is \"{}\"",
         capture.origin, then != before.views.end() ? then->name : now->name);
  }
  const auto moved = std::ranges::mismatch(run.views, before.views, has_same_pose).in1;
  if (moved != run.views.end()) {
    fail(Status::argument, "{}: \"{}\" has another pose than when the checkpoint was trained", capture.origin,
         moved->name);
  }
  if (run.steps < run.step) {
    fail(Status::argument, "cannot resume to {} steps: the checkpoint has already taken {}", run.steps,
         run.step);
  }
  if (run.max_splats < checkpoint.summary().splats) {
    fail(Status::argument, "cannot resume with a cap of {} splats: the checkpoint has {}", run.max_splats,
         checkpoint.summary().splats);
  }
  if (settings.appearance.sh_degree < checkpoint.summary().appearance.sh_degree) {
    fail(Status::argument, "cannot resume at SH degree {}: the checkpoint has degree {}",
         settings.appearance.sh_degree, checkpoint.summary().appearance.sh_degree);
  }
}

// Sets the default steps and cap.
void size_run(const Device& device, const Capture& capture, TrainingRecord& run) {
  const Effort effort = device.kind == DeviceKind::cpu ? kCpuEffort : kGpuEffort;
  std::uint64_t pixels = 0;
  for (const TrainedView& view : run.views) {
    const ImageSize size = downscaled(view.camera, run.downscale).size;
    pixels += std::uint64_t{size.width} * size.height;
  }
  const std::uint64_t photo_bytes = pixels * sizeof(Rgba8) * 4 / 3,
                      usable_bytes = device.memory_bytes / 10 * 9;
  if (photo_bytes >= usable_bytes) {
    fail(Status::memory, "{}: the photos take {} MiB when decoded, and {} has {} MiB: downscale them",
         capture.origin, photo_bytes >> 20, device.id, device.memory_bytes >> 20);
  }
  run.steps = std::max(effort.least_steps, effort.visits_per_view * run.views.size());
  run.max_splats = std::min(std::clamp(pixels / kPixelsPerSplat, kLeastDefaultSplats, effort.most_splats),
                            1 + (usable_bytes - photo_bytes) / kBytesPerSplat);
}

}  // namespace

Settings choose_settings(const Device& device, const Capture& capture, const TrainOptions& options,
                         const SceneSource* checkpoint) {
  check(options);
  const TrainingRecord before = checkpoint != nullptr ? record_of(*checkpoint) : TrainingRecord{};
  Settings settings{.run = {.step = before.step,
                            .seed = options.seed.value_or(before.seed),
                            .holdout = options.holdout.value_or(before.holdout),
                            .downscale = options.downscale.value_or(before.downscale)},
                    .appearance = checkpoint != nullptr ? checkpoint->summary().appearance
                                                        : Appearance{.sh_degree = kMaxShDegree}};
  auto& [run, appearance, photos] = settings;
  appearance.sh_degree = options.sh_degree.value_or(appearance.sh_degree);
  appearance.antialiased = options.antialiased.value_or(appearance.antialiased);
  appearance.background = options.background.value_or(appearance.background);

  for (std::size_t index = 0; index < capture.photos.size(); ++index) {
    if (is_held_out(index, run.holdout)) continue;
    photos.push_back(&capture.photos[index]);
    run.views.push_back({photos.back()->name, photos.back()->camera});
  }
  if (photos.empty()) {
    fail(Status::argument, "{}: holdout {} leaves none of its {} photos to train on", capture.origin,
         run.holdout, capture.photos.size());
  }

  size_run(device, capture, run);
  run.steps = options.steps.value_or(checkpoint != nullptr ? before.steps : run.steps);
  run.max_splats = options.max_splats.value_or(checkpoint != nullptr ? before.max_splats : run.max_splats);
  if (checkpoint != nullptr) check_resumable(settings, before, *checkpoint, capture);
  return settings;
}

}  // namespace msp
