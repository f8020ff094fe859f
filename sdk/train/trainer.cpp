#include "train/trainer.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <chrono>

#include "core/error.h"
#include "train/recipe.h"
#include "train/schedule.h"
#include "train/seeding.h"
#include "train/settings.h"

namespace msp {
namespace {

using Clock = std::chrono::steady_clock;

// The weight of the newest step in the reported loss.
constexpr float kLossSmoothing = 0.02F;

// Decodes the photos into the back end, a few at a time, and shows each to the seeder if there is one.
std::vector<PhotoId> load_photos(const Settings& settings, Backend& backend, Seeder* seeder,
                                 const Monitor& monitor) {
  const std::size_t count = settings.photos.size(),
                    batch_size = std::size_t{2} * tbb::this_task_arena::max_concurrency();
  std::vector<PhotoId> ids;
  for (std::size_t first = 0; first < count; first += batch_size) {
    std::vector<Image> batch(std::min(batch_size, count - first));
    tbb::parallel_for(std::size_t{0}, batch.size(), [&](std::size_t index) {
      batch[index] = load_photo(*settings.photos[first + index], settings.run.downscale);
      if (seeder != nullptr) seeder->look_at(first + index, batch[index]);
    });
    for (Image& photo : batch) ids.push_back(backend.add_photo(std::move(photo)));
    monitor.progress("decoding photos", ids.size(), count);
  }
  return ids;
}

}  // namespace

struct Trainer::State {
  TrainingRecord run;
  Appearance appearance;
  std::unique_ptr<Backend> backend;
  std::vector<PhotoId> photos;
  PageCache cache;
  Pipeline pipeline{*backend, cache};
  Schedule schedule{run};

  float loss = 0;
  double seconds = 0;

  State(Settings settings, std::unique_ptr<Backend> device, std::vector<PhotoId> photo_ids,
        const SceneSource& start, const Monitor& monitor)
      : run(std::move(settings.run)),
        appearance(settings.appearance),
        backend(std::move(device)),
        photos(std::move(photo_ids)),
        cache(*backend, start, WithOptimiser::yes, monitor) {}

  void maintain() {
    pipeline.drain();
    std::uint64_t first_id = 0;
    for (const PageRecord& page : cache.records()) first_id = std::max(first_id, page.id + 1);
    cache.replace(
        plan_maintenance(cache.records(), cache.survey(), schedule.maintenance_goal(run.step), first_id),
        recipe().split);
  }

  void step() {
    if (schedule.is_maintenance_point(run.step)) maintain();
    const std::uint32_t view = schedule.view(run.step);
    TrainingStep step{downscaled(run.views[view].camera, run.downscale), appearance, photos[view],
                      recipe().ssim_share, schedule.rates(run.step)};
    step.appearance.sh_degree = schedule.sh_degree(run.step, appearance.sh_degree);
    pipeline.train(step);
    ++run.step;
    loss = loss == 0 ? pipeline.loss() : std::lerp(loss, pipeline.loss(), kLossSmoothing);
  }
};

Trainer::Trainer(const Device& device, const Capture& capture, const TrainOptions& options,
                 const SceneSource* checkpoint, const Monitor& monitor) {
  Settings settings = choose_settings(device, capture, options, checkpoint);
  std::unique_ptr<Backend> backend = make_backend(device, Purpose::training);
  std::vector<PhotoId> photos;
  std::optional<PageStore> seeds;
  if (checkpoint != nullptr) {
    photos = load_photos(settings, *backend, nullptr, monitor);
  } else {
    Seeder seeder(capture.points, settings.run);
    photos = load_photos(settings, *backend, &seeder, monitor);
    settings.appearance.near_plane = float(recipe().near_plane * seeder.usual_distance());
    checkpoint = &seeds.emplace(settings.appearance, seeder.make_seed_pages());
  }
  state_ = std::make_unique<State>(std::move(settings), std::move(backend), std::move(photos), *checkpoint,
                                   monitor);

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
          .peak_device_bytes = state.backend->peak_device_bytes(),
          .paged_in_bytes = state.cache.paged_in_bytes()};
}

Appearance Trainer::appearance() const { return state_->appearance; }

void Trainer::render(const Camera& camera, const Appearance& appearance, const Frame& frame) {
  state_->pipeline.render(camera, appearance, frame);
}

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
