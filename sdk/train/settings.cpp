#include "train/settings.h"

#include <xxhash.h>

#include <algorithm>

#include "cluster/shards.h"
#include "core/error.h"
#include "math/footprint.h"
#include "train/continuation.h"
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

// Two waves hide each other's transfers.
constexpr std::uint32_t kUsualWaves = 2, kMostWaves = kMaxPassesInFlight / 2;

void check(const TrainOptions& options, Rank ranks) {
  if (const std::uint32_t batch = options.batch.value_or(1); batch < 1 || batch > kMostWaves * ranks)
    fail(Status::argument, "a batch must have 1 to {} views for each rank, not {} for {}", kMostWaves, batch,
         ranks);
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

std::uint64_t default_cap(const Device& device, const Peers& peers, const Effort& effort,
                          const Settings& settings) {
  std::uint64_t pixels = 0;
  for (const TrainedView& view : settings.run.views) {
    const ImageSize size = downscaled(view.camera, settings.run.downscale).size;
    pixels += std::uint64_t{size.width} * size.height;
  }
  const Budgets& budgets = device.budgets;
  const double own = double(budgets.host_bytes.value_or(0)) +
                     double(device.kind == DeviceKind::cpu ? 0 : budgets.device_bytes.value_or(0));
  const double memory = std::ranges::min(peers.of_each(own)) * peers.ranks;
  const double cap = std::min({double(pixels) / kPixelsPerSplat,
                               double(effort.most_splats_in_view) / settings.outlook.share_in_view,
                               kModelShareOfMemory * memory * kPageSize / sizeof(PackedState)});
  return std::max(kLeastDefaultSplats, std::uint64_t(cap));
}

void add_drive(const Drive& drive, std::span<const Sweep> sweeps, Workload& work) {
  work.splats += kPageSize * drive.actors.size();
  work.has_deep_views = true;
  for (const Sweep& sweep : sweeps) {
    const Lidar& lidar = drive.lidars[sweep.lidar];
    const ImageSize size = range_camera(lidar).size;
    const std::uint64_t rays = std::max(sweep.point_count, size.width * lidar.elevations.size());
    work.tiles = std::max<std::size_t>(work.tiles, tile_count(size));
    work.rays = std::max(work.rays, rays);
    work.all_photo_bytes += kPyramidLevels * rays * sizeof(LidarRay);
  }
  work.stored_photo_bytes += work.rays * (sizeof(LidarPoint) + sizeof(LidarRay));
}

Workload workload_of(const Settings& settings, const Capture& capture, const PointIndex& points, Rank ranks) {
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
  if (settings.drive) add_drive(*settings.drive, settings.sweeps, work);
  if (settings.wire.has_depths) {
    constexpr std::uint64_t kDepthBytes = sizeof(float) * kMaxDepthSide * kMaxDepthSide;
    work.photo_bytes += kDepthBytes;
    work.all_photo_bytes += kDepthBytes * kPyramidLevels * run.views.size();
  }
  if (settings.batch > 1 || ranks > 1) {
    // A sweep takes a pass for its ranges, and at times one for its echoes.
    work.passes_in_batch =
        std::size_t{settings.batch + ranks - 1} / ranks * (settings.sweeps.empty() ? 1 : 2);
    work.owned_share = std::min(1.0, Shards::kMostShare / ranks);
    work.wire = settings.wire;
  }
  return work;
}

// Ranks in other processes have read the capture and the options for themselves.
void check_same_run(const Settings& settings, const PointIndex& points, const Peers& peers) {
  if (peers.ranks == 1) return;
  const TrainingRecord& run = settings.run;
  const auto& [exposure, poses, robust, sky] = run.remedies;
  std::string all =
      fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", run.step, run.steps, run.max_splats,
                  run.seed, run.downscale, exposure, poses, robust, sky, run.ignores_actors,
                  settings.sweeps.size(), settings.batch, int(settings.wire.format), settings.wire.has_depths,
                  settings.appearance.sh_degree, settings.view_window, points.points().size());
  for (const TrainedView& view : run.views) {
    const auto [x, y, z] = view.camera.pose.position;
    all += fmt::format(" {} {} {} {} {}", view.name, view.camera.size.width, x, y, z);
  }
  const std::vector<std::uint64_t> hashes = peers.of_each<std::uint64_t>(XXH3_64bits(all.data(), all.size()));
  const auto other = std::ranges::find_if(hashes, [&](std::uint64_t hash) { return hash != hashes.front(); });
  if (other != hashes.end())
    fail(Status::argument, "rank {} has another capture, checkpoint or options than rank 0",
         other - hashes.begin());
}

void choose_views(const Capture& capture, Settings& settings) {
  for (std::size_t index = 0; index < capture.photos.size(); ++index) {
    if (is_held_out(capture, index, settings.run.holdout)) continue;
    Photo& photo = settings.photos.emplace_back(capture.photos[index]);
    if (settings.run.ignores_shutter) photo.camera.shutter = {};
  }
  if (capture.drive) limit_sight(settings.photos);
  for (const Photo& photo : settings.photos) settings.run.views.push_back({photo.name, photo.camera});
  if (settings.photos.empty()) {
    fail(Status::argument, "{}: holdout {} leaves none of its {} photos to train on", capture.origin,
         settings.run.holdout, capture.photos.size());
  }
}

// A scene that is carried on from has its drive already, refined.
void choose_drive(const Capture& capture, const TrainOptions& options, const Start& start,
                  Settings& settings) {
  TrainingRecord& run = settings.run;
  run.ignores_lidar = !options.lidar.value_or(!run.ignores_lidar);
  run.ignores_actors = !options.actors.value_or(!run.ignores_actors);
  run.ignores_shutter = !options.shutter.value_or(!run.ignores_shutter);
  settings.drive = drive_to_train(*capture.drive, run);
  settings.sweeps = sweeps_to_train(capture, run);
  if (start.scene != nullptr) inherit_drive(*settings.drive, start.scene->drive().get(), capture);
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

Settings choose_settings(const Capture& capture, const TrainOptions& options, const Start& start,
                         Rank ranks) {
  check(options, ranks);
  Settings settings{.run = run_before(start),
                    .appearance = choose_appearance(options, start),
                    .is_background_free = !options.background};
  TrainingRecord& run = settings.run;
  run.seed = options.seed.value_or(run.seed);
  run.holdout = options.holdout.value_or(run.holdout);
  run.downscale = options.downscale.value_or(run.downscale);
  run.ssim_share = options.ssim_share.value_or(run.ssim_share);
  if (capture.drive && start.scene == nullptr) run.remedies = recipe::kDriveRemedies;
  Remedies& remedies = run.remedies;
  remedies = {options.exposure.value_or(remedies.exposure), options.refine_poses.value_or(remedies.poses),
              options.robust.value_or(remedies.robust), options.sky.value_or(remedies.sky)};
  if (capture.drive) choose_drive(capture, options, start, settings);
  run.views.clear();
  choose_views(capture, settings);
  settings.batch = options.batch.value_or(ranks > 1 ? kUsualWaves * ranks : 1);
  settings.wire = {options.gradients.value_or(GradientFormat::fp32),
                   !capture.lidar.empty() || std::ranges::any_of(settings.photos, &Photo::has_depths)};
  return settings;
}

DrivePoints points_to_train(const Capture& capture, const Settings& settings, const Monitor& monitor) {
  DrivePoints points;
  if (settings.drive) points = points_of_drive(capture, settings.sweeps, settings.drive->actors, monitor);
  std::vector<SeedPoint>& all = points.street;
  all.insert(all.end(), capture.lidar.begin(), capture.lidar.end());
  all.insert(all.end(), capture.points.begin(), capture.points.end());
  if (all.empty() && !settings.run.refining) all = match_points(settings.photos, monitor);
  return points;
}

void plan_run(Settings& settings, const Device& device, const Peers& peers, const Capture& capture,
              const PointIndex& points, const TrainOptions& options, const Start& start) {
  TrainingRecord& run = settings.run;
  settings.outlook = outlook_of(points, run.views);
  // Sweeps measure which space is empty, so there is no need to guess it.
  if (!settings.sweeps.empty()) std::ranges::fill(settings.outlook.clear_depths, 0.0F);

  const Device budgeted = with_default_budgets(device);
  if (start.scene == nullptr || start.refine) {
    const Effort effort = device.kind == DeviceKind::cpu ? kCpuEffort : kGpuEffort;
    run.steps = std::max(effort.least_steps, effort.visits_per_view * run.views.size());
    run.max_splats = start.refine ? std::max<std::uint64_t>(1, count_all_splats(*start.scene))
                                  : default_cap(budgeted, peers, effort, settings);
  }
  run.steps = options.steps.value_or(run.steps);
  run.max_splats = options.max_splats.value_or(run.max_splats);
  // The default grows with the budgets, and must not be what makes them too small.
  const bool has_default_cap = start.scene == nullptr && !options.max_splats;
  while (has_default_cap && run.max_splats > kLeastDefaultSplats &&
         !fits_budgets(budgeted, workload_of(settings, capture, points, peers.ranks))) {
    run.max_splats = std::max(kLeastDefaultSplats, run.max_splats / 4 * 3);
  }
  const std::uint64_t least_cap = std::ranges::min(peers.of_each(run.max_splats));
  if (has_default_cap) run.max_splats = least_cap;
  if (start.scene != nullptr) carry_on(settings, run_before(start), start, capture);

  settings.capacity = plan_capacity(budgeted, workload_of(settings, capture, points, peers.ranks));
  const std::size_t cached_pages =
      std::ranges::min(peers.of_each(settings.capacity.device_pages)) * peers.ranks;
  const double cached_share = double(cached_pages) * kPageSize / double(run.max_splats);
  settings.view_window = options.view_window.value_or(window_for_cache(run.views.size(), cached_share));
  check_same_run(settings, points, peers);
}

}  // namespace msp
