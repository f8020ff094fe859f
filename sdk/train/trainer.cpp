#include "train/trainer.h"

#include <chrono>

#include "core/error.h"
#include "train/photo_pyramids.h"
#include "train/point_depths.h"
#include "train/recipe.h"
#include "train/schedule.h"

namespace msp {
namespace {

using Clock = std::chrono::steady_clock;

// The weight of the newest step in the reported loss.
constexpr float kLossSmoothing = 0.02F;

}  // namespace

struct Trainer::State {
  TrainingRecord run;
  Appearance appearance;
  std::unique_ptr<Backend> backend;
  std::vector<PhotoPyramid> photos;
  std::vector<float> clear_depths;
  PageCache cache;
  Pipeline pipeline{*backend, cache};
  Schedule schedule{run};
  MaintenancePlanner planner;

  std::shared_ptr<PageStore> model;
  float loss = 0;
  double seconds = 0;

  State(Settings settings, const Capture& capture, std::unique_ptr<Backend> device,
        std::vector<PhotoPyramid> pyramids, const SceneSource& start, const Monitor& monitor)
      : run(std::move(settings.run)),
        appearance(settings.appearance),
        backend(std::move(device)),
        photos(std::move(pyramids)),
        clear_depths(clearances(capture.points, run.views)),
        cache(*backend, start, WithOptimiser::yes, monitor) {}

  void maintain() {
    pipeline.drain();
    cache.replace(planner.plan(cache.records(), cache.survey(), schedule.maintenance_goal(run.step)),
                  recipe::kSplit);
  }

  void step() {
    if (schedule.is_maintenance_point(run.step)) maintain();
    const std::uint32_t view = schedule.view(run.step);
    const PhotoLevel& level = photos[view].levels[schedule.pyramid_level(run.step)];
    TrainingStep step{level.camera, appearance, level.photo, recipe::kSsimShare, schedule.rates(run.step)};
    step.appearance.sh_degree = schedule.sh_degree(run.step, appearance.sh_degree);
    // Against a steady background, a surface can borrow its colour by being translucent, and then has holes
    // from elsewhere. But where a photo shows the background, jitter would call for a fog of that colour.
    if (!photos[view].has_painted_background) {
      step.appearance.background = schedule.jittered(run.step, appearance.background);
    }
    step.rates.clear_depth = clear_depths[view];
    pipeline.train(step);
    ++run.step;
    loss = loss == 0 ? pipeline.loss() : std::lerp(loss, pipeline.loss(), kLossSmoothing);
  }
};

Trainer::Trainer(const Device& device, const Capture& capture, const TrainOptions& options,
                 const Start& start, const Monitor& monitor) {
  if (start.refine) fail(Status::unsupported, "a scene cannot be refined yet");
  const SceneSource* checkpoint = start.scene;
  Settings settings = choose_settings(device, capture, options, checkpoint);
  std::unique_ptr<Backend> backend = make_backend(device, Purpose::training);
  std::vector<PhotoPyramid> photos;
  std::optional<PageStore> seeds;
  if (checkpoint != nullptr) {
    photos = load_pyramids(settings, *backend, nullptr, monitor);
  } else {
    Seeder seeder(capture.points, settings.run, settings.appearance.background);
    photos = load_pyramids(settings, *backend, &seeder, monitor);
    settings.appearance.near_plane = float(recipe::kNearPlane * seeder.usual_distance());
    checkpoint = &seeds.emplace(settings.appearance, seeder.make_seed_pages());
  }
  state_ = std::make_unique<State>(std::move(settings), capture, std::move(backend), std::move(photos),
                                   *checkpoint, monitor);

  const TrainingRecord& run = state_->run;
  monitor.info(
      fmt::format("training on {} ({}): {} of {} photos, steps {} to {}, {} splats growing to at most {}",
                  device.id, device.description, run.views.size(), capture.photos.size(), run.step, run.steps,
                  state_->cache.splat_count(), run.max_splats));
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
  return {.step = state.run.step,
          .steps = state.run.steps,
          .splats = state.cache.splat_count(),
          .max_splats = state.run.max_splats,
          .views = state.run.views.size(),
          .loss = state.loss > 0 ? state.loss : state.pipeline.loss(),
          .train_seconds = state.seconds,
          .traffic = {.peak_device_bytes = state.backend->peak_device_bytes(),
                      .paged_in_bytes = state.cache.paged_in_bytes()}};
}

Appearance Trainer::appearance() const { return state_->appearance; }

void Trainer::render(const Camera& camera, const Appearance& appearance, const Frame& frame) {
  state_->pipeline.render(camera, appearance, frame);
}

const SceneSource& Trainer::model() { return *(state_->model = snapshot(WithOptimiser::yes)); }

std::shared_ptr<PageStore> Trainer::snapshot(WithOptimiser with_optimiser) {
  state_->pipeline.drain();
  std::vector<Page> pages = state_->cache.read_pages(with_optimiser);
  // Only training needs the slack.
  if (with_optimiser == WithOptimiser::no) {
    for (Page& page : pages) page.record.bound = page.tight_bound();
  }
  return std::make_shared<PageStore>(state_->appearance, std::move(pages), state_->run);
}

}  // namespace msp
