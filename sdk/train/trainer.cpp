#include "train/trainer.h"

#include <atomic>
#include <chrono>

#include "core/error.h"
#include "core/stage.h"
#include "map/crs.h"
#include "train/adjuster.h"
#include "train/backdrop.h"
#include "train/live_model.h"
#include "train/photo_cache.h"
#include "train/recipe.h"
#include "train/schedule.h"
#include "train/seeding.h"
#include "train/settings.h"
#include "train/slack.h"
#include "train/track_refiner.h"
#include "train/view_order.h"

namespace msp {
namespace {

using Clock = std::chrono::steady_clock;

// The weight of the newest step in the reported loss.
constexpr float kLossSmoothing = 0.02F;
// How many steps ahead the page cache is told of.
constexpr std::uint64_t kExpectedSteps = 256;
// Maintenance takes the regions of this many steps together, so that it has work for the whole device.
constexpr std::uint64_t kMaintainedSteps = 8;

// A finished scene's bounds are tight, and would hold its splats still.
Regions regions_to_refine(const SceneSource& scene, std::span<const Actor> actors) {
  const Regions all = regions_of(scene, WithOptimiser::no);
  return {all.count, [all, actors](std::uint64_t index) {
            std::vector<Page> pages = all.read(index);
            for (Page& page : pages) {
              PageRecord& record = page.record;
              record.bound = with_slack(page.tight_bound());
              if (record.body != 0) record.bound = held_to_box(record.bound, actors[record.body - 1].size);
            }
            return pages;
          }};
}

}  // namespace

struct Trainer::State {
  TrainingRecord run;
  Appearance appearance;
  bool is_background_free;
  std::optional<Georeference> georeference;
  std::optional<Drive> recorded, drive;  // As the capture has it, and as it is being refined.
  std::optional<TrackRefiner> tracks;
  Outlook outlook;
  Adjuster adjuster{run, outlook.distances, drive.has_value()};
  Schedule schedule{run, outlook.share_in_view};
  ViewOrder order;
  PhotoCache photos;
  std::vector<std::uint8_t> has_painted_background;  // For each view.
  std::unique_ptr<Backend> backend;
  PageCache cache;
  Pipeline pipeline;
  Maintenance maintenance{*backend, cache, run, actors()};

  std::uint64_t expected_until = run.step;
  std::vector<PhotoLevel> coming;  // Kept for its memory.
  std::vector<Shot> shots;         // The same.
  std::optional<LiveModel> model;
  float loss = 0;
  double seconds = 0;

  State(const Device& device, Settings settings, const Capture& capture, const PointIndex& points,
        std::span<const std::vector<SeedPoint>> actor_points, const Start& start, const Monitor& monitor)
      : run(std::move(settings.run)),
        appearance(settings.appearance),
        is_background_free(settings.is_background_free),
        georeference(capture.georeference),
        recorded(capture.drive),
        drive(std::move(settings.drive)),
        outlook(std::move(settings.outlook)),
        order(run, outlook.subjects, settings.view_window),
        photos(settings.photos, run.downscale, settings.capacity, capture.lidar,
               drive ? SweepSchedule(settings.sweeps, drive->lidars, settings.photos) : SweepSchedule()),
        has_painted_background(run.views.size()),
        backend(make_backend(device, settings.capacity)),
        cache(*backend, settings.capacity, device.budgets.spill_folder,
              first_regions(points, actor_points, start, monitor), monitor),
        pipeline(*backend, cache, settings.capacity, std::bind_front(&State::learn, this)) {
    if (drive) tracks.emplace(*drive, run);
  }

  std::span<const Actor> actors() const { return drive ? drive->actors : std::span<const Actor>(); }

  Vec3d up() const {
    if (drive) return {0, 0, 1};
    return georeference ? up_at(*georeference, middle_of(run.views)) : Vec3d{};
  }

  void learn(const TrainingStep& step, const PassResult& result) {
    if (step.photo) adjuster.learn(step, result);
    if (tracks)
      tracks->learn(step, step.photo ? std::optional(photos.photo(step.view).sensor) : std::nullopt, result);
  }

  // Looks at every photo first, so that a bad one fails now and not hours on.
  Regions first_regions(const PointIndex& points, std::span<const std::vector<SeedPoint>> actor_points,
                        const Start& start, const Monitor& monitor) {
    Seeder seeder(points, run, appearance.background, run.remedies.sky ? up() : Vec3d{});
    std::atomic<bool> shows_anything = false;
    std::vector<double> depth_ratios(run.views.size(), 1);
    const auto look = [&](std::size_t view, const PhotoCache::Decoded& photo) {
      has_painted_background[view] =
          std::uint8_t(!run.remedies.sky && msp::has_painted_background(photo, appearance.background));
      if (!is_all_ignored(photo)) shows_anything = true;
      if (start.scene == nullptr) seeder.look_at(view, photo, photo.depths.get());
      if (photo.depths)
        depth_ratios[view] = depth_ratio(points.in_view(run.views[view].camera), *photo.depths);
    };
    photos.check_all(schedule.pyramid_level(run.step), look, monitor);
    if (!shows_anything)
      fail(Status::corrupt,
           "{}: its mask is all black, as is every training photo's, which leaves nothing to train on",
           run.views.front().name);
    check_depth_ratios(depth_ratios, run.views, monitor);
    if (start.scene != nullptr) {
      return start.refine ? regions_to_refine(*start.scene, actors())
                          : regions_of(*start.scene, WithOptimiser::yes);
    }
    appearance.near_plane =
        drive ? recipe::kDriveNearPlane : float(recipe::kNearPlane * seeder.usual_distance());
    Regions seeds = seeder.make_seeds(actors(), actor_points);
    if (run.remedies.sky && !seeder.sky_colour())
      monitor.warn("no photo seems to show sky, so there is no dome");
    // It stands in for the parts of the sky that no photo shows.
    if (is_background_free)
      appearance.background = min(seeder.sky_colour().value_or(appearance.background), Vec3f{1, 1, 1});
    return seeds;
  }

  // A lidar has no `sensor`.
  Shot shot_from(Camera camera, std::optional<std::size_t> sensor) const {
    if (!drive) return {camera};
    if (run.remedies.poses) camera = as_refined(camera, sensor, *recorded, *drive);
    return {camera, sightings(drive->actors, camera)};
  }

  // That of the step's photo, then those of its sweeps.
  void add_shots(std::uint64_t step, std::vector<Shot>& to) {
    const std::uint32_t view = order.view(step);
    to.push_back(shot_from(
        camera_at_level(downscaled(adjuster.camera(view), run.downscale), schedule.pyramid_level(step)),
        photos.photo(view).sensor));
    for (const Sweep& sweep : photos.sweeps().of(view))
      to.push_back(shot_from(camera_of(sweep, photos.sweeps().lidar(sweep)), {}));
  }

  std::span<Shot> shots_at(std::uint64_t step) {
    shots.clear();
    add_shots(step, shots);
    return shots;
  }

  std::uint64_t at_most_ahead(std::uint64_t steps) const {
    return run.step + std::min(steps, run.steps - run.step);
  }

  void tell_cache() {
    const Stage stage("looking ahead");
    cache.begin_step(run.step);
    for (; expected_until < at_most_ahead(kExpectedSteps); ++expected_until) {
      for (const Shot& shot : shots_at(expected_until))
        cache.expect(expected_until, shot.camera, appearance.near_plane, shot.actors);
    }
  }

  PhotoCache::Pixels take_photo() {
    coming.clear();
    for (std::uint64_t step = run.step; step < at_most_ahead(photos.look_ahead()); ++step) {
      coming.push_back({order.view(step), schedule.pyramid_level(step)});
    }
    return photos.take(coming);
  }

  void maintain(std::span<const Shot> now) {
    maintenance.finish();
    if (schedule.begins_round(run.step) && run.round.step != run.step) {
      pipeline.drain();
      maintenance.begin_round(schedule.maintenance_goal(run.step, run.round.step));
    }
    if (std::ranges::none_of(
            now, [&](const Shot& shot) { return maintenance.is_due(shot, appearance.near_plane); }))
      return;
    std::vector<Shot> soon;
    for (std::uint64_t step = run.step; step < at_most_ahead(kMaintainedSteps); ++step) add_shots(step, soon);
    maintenance.reach(soon, appearance.near_plane);
  }

  void fit_sweep(const Sweep& sweep, Shot shot, const SweepSchedule::Rays& rays) {
    TrainingStep step{.camera = shot.camera,
                      .appearance = appearance,
                      .rates = schedule.lidar_rates(run.step),
                      .finds_camera_gradient = run.remedies.poses,
                      .actors = std::move(shot.actors),
                      .rays = rays,
                      .shows = Shows::ranges};
    step.appearance.sh_degree = 0;
    step.appearance.near_plane = float(photos.sweeps().lidar(sweep).least_range);
    pipeline.train(step);
    if ((run.step / run.views.size() + sweep.frame) % recipe::kEchoesEvery != 0) return;
    step.shows = Shows::echoes;
    pipeline.train(step);
  }

  void step() {
    const Stage stage("step");
    tell_cache();
    const std::uint32_t view = order.view(run.step);
    const PhotoCache::Pixels photo = take_photo();
    const std::span<Shot> now = shots_at(run.step);
    TrainingStep step{now.front().camera,       appearance,   photo, run.ssim_share,
                      schedule.rates(run.step), photo->depths};
    step.view = view;
    adjuster.prepare(step);
    if (step.depths) {
      step.rates.depth_penalty = recipe::kDepthPenalty * float(std::max(photo->width, photo->height));
      step.rates.obstruction_penalty = recipe::kObstructionPenalty;
    }
    maintain(now);
    step.actors = std::move(now.front().actors);
    step.appearance.sh_degree = schedule.sh_degree(run.step, appearance.sh_degree);
    // Against a steady background, a surface can borrow its colour by being translucent, and then has holes
    // from elsewhere. But where a photo shows the background, jitter would call for a fog of that colour.
    if (has_painted_background[view] == 0) {
      step.appearance.background = schedule.jittered(run.step, appearance.background);
    }
    step.rates.clear_depth = outlook.clear_depths[view];
    pipeline.train(step);
    for (std::size_t index = 0; index < photo->sweeps.size(); ++index)
      fit_sweep(photos.sweeps().of(view)[index], std::move(now[index + 1]), photo->sweeps[index]);
    run.view_window = order.window(run.step);
    order.forget_before(++run.step);
    if (run.step % run.views.size() == 0) {
      adjuster.end_epoch(schedule.pyramid_level(run.step));
      if (tracks) tracks->end_epoch();
    }
    loss = loss == 0 ? pipeline.loss() : std::lerp(loss, pipeline.loss(), kLossSmoothing);
  }
};

Trainer::Trainer(const Device& device, const Capture& capture, const TrainOptions& options,
                 const Start& start, const Monitor& monitor) {
  const Stage stage("preparing to train");
  Settings settings = choose_settings(capture, options, start);
  const DrivePoints found = points_to_train(capture, settings, monitor);
  const PointIndex points(found.street);
  plan_run(settings, device, capture, points, options, start);
  const std::uint64_t room = settings.capacity.device_pages * kPageSize, window = settings.view_window;
  state_ =
      std::make_unique<State>(device, std::move(settings), capture, points, found.actors, start, monitor);

  const TrainingRecord& run = state_->run;
  monitor.info(
      fmt::format("training on {} ({}): {} of {} photos, steps {} to {}, {} splats growing to at most {}",
                  device.id, device.description, run.views.size(), capture.photos.size(), run.step, run.steps,
                  status().splats, run.max_splats));
  if (room < run.max_splats) {
    monitor.info(fmt::format("the device has room for {} splats; views are shuffled among {} neighbours",
                             room, std::min<std::uint64_t>(window, run.views.size())));
  }
}

Trainer::~Trainer() = default;

void Trainer::run(std::uint64_t count, const Monitor& monitor) {
  State& state = *state_;
  Clock::time_point mark = Clock::now();
  const auto add_time = [&] {
    const Clock::time_point now = Clock::now();
    state.seconds += std::chrono::duration<double>(now - std::exchange(mark, now)).count();
  };
  for (; count > 0 && state.run.step < state.run.steps; --count) {
    state.step();
    add_time();
    monitor.progress("training", state.run.step, state.run.steps);
  }
  state.pipeline.drain();
  add_time();
}

TrainStatus Trainer::status() const {
  const State& state = *state_;
  Traffic traffic = state.pipeline.traffic();
  traffic.photo_bytes = state.photos.kept_bytes();
  return {.step = state.run.step,
          .steps = state.run.steps,
          .splats = state.cache.table().splat_count(),
          .max_splats = state.run.max_splats,
          .views = state.run.views.size(),
          .loss = state.loss > 0 ? state.loss : state.pipeline.loss(),
          .train_seconds = state.seconds,
          .traffic = traffic};
}

Appearance Trainer::appearance() const { return state_->appearance; }

void Trainer::render(const Camera& camera, const Appearance& appearance, const Frame& frame) {
  const std::vector<Sighting> actors =
      state_->drive ? sightings(state_->drive->actors, camera) : std::vector<Sighting>();
  Frame with_actors = frame;
  with_actors.actors = frame.actors.value_or(actors);
  state_->pipeline.render(camera, appearance, with_actors);
}

const SceneSource& Trainer::model() {
  state_->pipeline.drain();
  return state_->model.emplace(state_->cache, state_->appearance, state_->run, state_->georeference,
                               state_->drive ? &*state_->drive : nullptr);
}

std::shared_ptr<PageStore> Trainer::snapshot(WithOptimiser with_optimiser) {
  return std::make_shared<PageStore>(model(), with_optimiser);
}

}  // namespace msp
