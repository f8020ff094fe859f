#include "train/settings.h"

#include <algorithm>

#include "core/error.h"
#include "math/footprint.h"
#include "train/matching.h"
#include "train/photo_cache.h"
#include "train/recipe.h"
#include "train/seeding.h"
#include "train/view_order.h"

namespace msp {
namespace {

// Regions are numbered in 32 bits.
constexpr std::uint64_t kMaxSplats = std::uint64_t{1} << 38;

// Default run lengths. A CPU is some hundred times slower, so it gets a draft.
struct Effort {
  std::uint64_t least_steps, visits_per_view, most_splats_in_view;
};
constexpr Effort kGpuEffort{8000, 100, 10'000'000}, kCpuEffort{3000, 20, 200'000};
constexpr std::uint64_t kPixelsPerSplat = 80, kLeastDefaultSplats = 20'000;
// By default the model may take this share of the budgets, so that it never needs the disk.
constexpr double kModelShareOfMemory = 0.5;
// A view's camera, name and places in lists.
constexpr std::uint64_t kViewBytes = 1024;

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
  if (const float share = options.ssim_share.value_or(0); !(share >= 0 && share <= 1)) {
    fail(Status::argument, "ssim_share is {}, but must be from 0 to 1", share);
  }
  if (options.view_window == 0) fail(Status::argument, "the view window must be at least 1");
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

// The photos may have been resized since.
bool has_same_lens(const TrainedView& now, const TrainedView& then) {
  const Lens a = now.camera.resized(then.camera.size).lens, &b = then.camera.lens;
  const auto is_close = [](double x, double y) { return std::abs(x - y) <= 1e-5 * (1 + std::abs(y)); };
  return a.model == b.model && std::ranges::equal(a.k, b.k, is_close) &&
         std::ranges::equal(std::array{a.fx, a.fy, a.cx, a.cy}, std::array{b.fx, b.fy, b.cx, b.cy}, is_close);
}

// A resumed run must see the views that the checkpoint saw, or its holdout would be no holdout and its splats
// would lie in another frame.
void check_resumable(const TrainingRecord& run, const TrainingRecord& before, const Capture& capture) {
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
  if (const auto changed = std::ranges::mismatch(run.views, before.views, has_same_lens).in1;
      changed != run.views.end()) {
    fail(Status::argument, "{}: \"{}\" has another lens than when the checkpoint was trained", capture.origin,
         changed->name);
  }
  if (run.steps < run.step) {
    fail(Status::argument, "cannot resume to {} steps: the checkpoint has already taken {}", run.steps,
         run.step);
  }
}

// A scene has been fitted to its photos as they were adjusted. Both lists are sorted by name.
void inherit_adjustments(std::vector<TrainedView>& views, const std::vector<TrainedView>& before) {
  for (TrainedView& view : views) {
    const auto then = std::ranges::lower_bound(before, view.name, {}, &TrainedView::name);
    if (then != before.end() && then->name == view.name && has_same_pose(view, *then))
      view.adjustment = then->adjustment;
  }
}

// A photo that a scene has been fitted to can no longer be held out.
void check_refinable(const TrainingRecord& run, const TrainingRecord& before, const Capture& capture) {
  const auto trained = before.view_names();
  for (std::size_t index = 0; index < capture.photos.size(); ++index) {
    if (!is_held_out(index, run.holdout) || !trained.contains(capture.photos[index].name)) continue;
    fail(Status::argument, "cannot refine with holdout {}: the scene was trained on \"{}\"", run.holdout,
         capture.photos[index].name);
  }
}

void check_holds(const Settings& settings, const SceneSummary& scene) {
  if (settings.run.max_splats < scene.splats) {
    fail(Status::argument, "cannot go on with a cap of {} splats: the scene has {}", settings.run.max_splats,
         scene.splats);
  }
  if (settings.appearance.sh_degree < scene.appearance.sh_degree) {
    fail(Status::argument, "cannot go on at SH degree {}: the scene has degree {}",
         settings.appearance.sh_degree, scene.appearance.sh_degree);
  }
}

// The run whose settings are the defaults.
TrainingRecord run_before(const Start& start) {
  if (start.scene != nullptr && !start.refine) return record_of(*start.scene);
  const std::optional<TrainingRecord> last = start.refine ? start.scene->training() : std::nullopt;
  TrainingRecord run{.refining = start.refine, .ssim_share = recipe::kSsimShare};
  if (last)
    std::tie(run.holdout, run.views, run.remedies) = std::tie(last->holdout, last->views, last->remedies);
  return run;
}

std::uint64_t default_cap(const Device& device, const Effort& effort, const Settings& settings) {
  std::uint64_t pixels = 0;
  for (const TrainedView& view : settings.run.views) {
    const ImageSize size = downscaled(view.camera, settings.run.downscale).size;
    pixels += std::uint64_t{size.width} * size.height;
  }
  const Budgets& budgets = device.budgets;
  const double memory = double(budgets.host_bytes.value_or(0)) +
                        double(device.kind == DeviceKind::cpu ? 0 : budgets.device_bytes.value_or(0));
  const double cap = std::min({double(pixels) / kPixelsPerSplat,
                               double(effort.most_splats_in_view) / settings.outlook.share_in_view,
                               kModelShareOfMemory * memory * kPageSize / sizeof(PackedState)});
  return std::max(kLeastDefaultSplats, std::uint64_t(cap));
}

Workload workload_of(const Settings& settings, const Capture& capture, const PointIndex& points) {
  const TrainingRecord& run = settings.run;
  Workload work{.purpose = Purpose::training,
                .splats = run.max_splats,
                .other_host_bytes = seeding_bytes(points.points().size() + capture.lidar.size(), run) +
                                    kViewBytes * capture.photos.size(),
                .photos = run.views.size(),
                .share_in_view = settings.outlook.share_in_view};
  for (const TrainedView& view : run.views) {
    const Camera camera = downscaled(view.camera, run.downscale);
    work.tiles = std::max<std::size_t>(work.tiles, tile_count(camera.size));
    work.stored_photo_bytes = std::max(work.stored_photo_bytes, pyramid_bytes(view.camera, 0));
    work.photo_bytes = std::max(work.photo_bytes, pyramid_bytes(camera, 0));
    work.all_photo_bytes += pyramid_bytes(camera, kPyramidLevels - 1);
  }
  if (!capture.lidar.empty() || std::ranges::any_of(settings.photos, &Photo::has_depths)) {
    constexpr std::uint64_t kDepthBytes = sizeof(float) * kMaxDepthSide * kMaxDepthSide;
    work.photo_bytes += kDepthBytes;
    work.all_photo_bytes += kDepthBytes * kPyramidLevels * run.views.size();
  }
  return work;
}

void choose_views(const Capture& capture, Settings& settings) {
  for (std::size_t index = 0; index < capture.photos.size(); ++index) {
    if (is_held_out(index, settings.run.holdout)) continue;
    const Photo& photo = settings.photos.emplace_back(capture.photos[index]);
    settings.run.views.push_back({photo.name, photo.camera});
  }
  if (settings.photos.empty()) {
    fail(Status::argument, "{}: holdout {} leaves none of its {} photos to train on", capture.origin,
         settings.run.holdout, capture.photos.size());
  }
}

Appearance choose_appearance(const TrainOptions& options, const Start& start) {
  Appearance appearance = start.scene != nullptr ? start.scene->summary().appearance : Appearance{};
  if (start.scene == nullptr || start.refine) appearance.sh_degree = kMaxShDegree;
  appearance.sh_degree = options.sh_degree.value_or(appearance.sh_degree);
  appearance.antialiased = options.antialiased.value_or(appearance.antialiased);
  appearance.background = options.background.value_or(appearance.background);
  return appearance;
}

}  // namespace

std::optional<std::vector<SeedPoint>> more_points(const Capture& capture, const TrainOptions& options,
                                                  const Start& start, const Monitor& monitor) {
  std::vector<SeedPoint> points = capture.lidar;
  if (points.empty() && capture.points.empty()) {
    Settings settings{.run = run_before(start)};
    if (settings.run.refining) return {};
    settings.run.holdout = options.holdout.value_or(settings.run.holdout);
    choose_views(capture, settings);
    points = match_points(settings.photos, monitor);
  }
  if (points.empty()) return {};
  points.insert(points.end(), capture.points.begin(), capture.points.end());
  return points;
}

Settings choose_settings(const Device& device, const Capture& capture, const PointIndex& points,
                         const TrainOptions& options, const Start& start) {
  check(options);
  const TrainingRecord before = run_before(start);
  Settings settings{.run = before,
                    .appearance = choose_appearance(options, start),
                    .is_background_free = !options.background};
  TrainingRecord& run = settings.run;
  run.seed = options.seed.value_or(run.seed);
  run.holdout = options.holdout.value_or(run.holdout);
  run.downscale = options.downscale.value_or(run.downscale);
  run.ssim_share = options.ssim_share.value_or(run.ssim_share);
  Remedies& remedies = run.remedies;
  remedies = {options.exposure.value_or(remedies.exposure), options.refine_poses.value_or(remedies.poses),
              options.robust.value_or(remedies.robust), options.sky.value_or(remedies.sky)};
  run.views.clear();
  choose_views(capture, settings);
  settings.outlook = outlook_of(points, run.views);

  const Device budgeted = with_default_budgets(device);
  if (start.scene == nullptr || start.refine) {
    const Effort effort = device.kind == DeviceKind::cpu ? kCpuEffort : kGpuEffort;
    run.steps = std::max(effort.least_steps, effort.visits_per_view * run.views.size());
    run.max_splats = start.refine ? std::max<std::uint64_t>(1, start.scene->summary().splats)
                                  : default_cap(budgeted, effort, settings);
  }
  run.steps = options.steps.value_or(run.steps);
  run.max_splats = options.max_splats.value_or(run.max_splats);
  if (start.scene != nullptr) {
    (start.refine ? check_refinable : check_resumable)(run, before, capture);
    check_holds(settings, start.scene->summary());
    inherit_adjustments(run.views, before.views);
    if (remedies.sky && !before.remedies.sky)
      fail(Status::argument, "cannot add a sky to a scene that was begun without one");
  }

  settings.capacity = plan_capacity(budgeted, workload_of(settings, capture, points));
  const double cached_share = double(settings.capacity.device_pages) * kPageSize / double(run.max_splats);
  settings.view_window = options.view_window.value_or(window_for_cache(run.views.size(), cached_share));
  return settings;
}

}  // namespace msp
