#include <tbb/task_arena.h>

#include "arguments.h"
#include "core/http_source.h"
#include "handles.h"
#include "interchange/formats.h"
#include "scene/edit.h"
#include "scene/merge.h"

using namespace msp;
using namespace msp::api;

namespace {

class HostSource final : public ByteSource {
 public:
  HostSource(const msp_source& source, std::shared_ptr<const Loan> loan)
      : ByteSource(source.name, source.size), read_(source.read), loan_(std::move(loan)) {}

 private:
  void fetch(std::uint64_t offset, std::span<std::byte> bytes) const override {
    const int result = bytes.empty() ? 0 : read_(loan_->user_data, offset, bytes.data(), bytes.size());
    if (result != 0) {
      fail(Status::io, "{}: the host could not read {} bytes at offset {}: it returned {}", name(),
           bytes.size(), offset, result);
    }
  }

  msp_read_callback read_;
  std::shared_ptr<const Loan> loan_;
};

std::shared_ptr<const ByteSource> read_source(const msp_source& source, const std::shared_ptr<Loan>& loan) {
  need(source.name, "source->name");
  if ((source.bytes == nullptr) == (source.read == nullptr))
    fail(Status::argument, "source needs either bytes or read");
  if (source.read != nullptr) return std::make_shared<HostSource>(source, loan);
  return std::make_shared<MemorySource>(source.name,
                                        std::span(static_cast<const std::byte*>(source.bytes), source.size));
}

Edits read_edits(const msp_edit_options* given) {
  const msp_edit_options none = MSP_EDIT_OPTIONS_INIT, options = read_options(given, none);
  check_range(options.freeze, 0, 1, "freeze");
  check_range(std::int64_t(options.sh_degree), 0, kMaxShDegree, "sh_degree");
  Edits edits{.max_splats = read_automatic<std::uint64_t>(options.max_splats, "max_splats", 1),
              .sh_degree = int(options.sh_degree)};
  if (options.freeze != 0) edits.time = options.time;
  if (!std::ranges::equal(options.crop_min, none.crop_min) ||
      !std::ranges::equal(options.crop_max, none.crop_max))
    edits.crop = Box{load3(options.crop_min), load3(options.crop_max)};
  if (const double* rows = options.transform; !std::ranges::equal(options.transform, none.transform))
    edits.transform =
        Transform{{load3(rows), load3(rows + 4), load3(rows + 8)}, {rows[3], rows[7], rows[11]}};
  return edits;
}

void describe_drive(const RebuiltDrive& drive, msp_scene_info& info) {
  info.actors = drive.actors.size();
  for (const std::uint64_t splats : drive.actor_splats) info.actor_splats += splats;
  info.frames = drive.frames.size();
  info.cameras = drive.cameras.size();
  info.lidars = drive.lidars.size();
  info.first_time = drive.frames.front();
  info.last_time = drive.frames.back();
}

}  // namespace

msp_bool msp_scene_accepts_path(const char* path) {
  bool known = false;
  if (path != nullptr) guard([&] { known = is_http_address(path) || is_scene_path(path); });
  return msp_bool(known);
}

msp_status msp_scene_open(const msp_context* context, const char* path, const msp_open_options* options,
                          msp_scene** out) {
  return guard_new(out, [&] {
    const Context& own = *context_of(context);
    const OpenOptions opening = read_open_options(options, own.device);
    const std::filesystem::path place = read_path(path);
    return msp_scene{context_of(context), is_http_address(path)
                                              ? open_scene(open_http(path), own.monitor, opening)
                                              : open_scene(place, own.monitor, opening)};
  });
}

msp_status msp_scene_open_source(const msp_context* context, const msp_source* source,
                                 const msp_open_options* options, msp_scene** out) {
  return guard_new(out, [&] {
    const Context& own = *context_of(context);
    const auto given = read_struct<msp_source>(source, MSP_SOURCE_INIT, "source");
    const auto loan = std::make_shared<Loan>();
    loan->user_data = given.user_data;
    auto opened = open_scene(read_source(given, loan), own.monitor, read_open_options(options, own.device));
    loan->release = given.release;
    return msp_scene{context_of(context), std::move(opened)};
  });
}

void msp_scene_release(msp_scene* scene) { delete scene; }

msp_status msp_scene_edit(const msp_scene* scene, const msp_edit_options* options, msp_scene** out) {
  return guard_new(out, [&] {
    const std::shared_ptr<const Context>& context = need(scene, "scene").context;
    return msp_scene{context, edit_scene(scene->source, read_edits(options), workspace_of(context->device),
                                         context->monitor)};
  });
}

msp_status msp_scene_merge(const msp_context* context, const msp_scene* first, const msp_scene* second,
                           msp_scene** out) {
  return guard_new(out, [&] {
    return msp_scene{context_of(context),
                     merge_scenes({need(first, "first").source, need(second, "second").source},
                                  context_of(context)->monitor)};
  });
}

msp_status msp_scene_get_info(const msp_scene* scene, msp_scene_info* info) {
  return guard([&] {
    const SceneSummary& summary = source_of(scene).summary();
    const std::shared_ptr<const RebuiltDrive> drive = source_of(scene).drive();
    msp_scene_info result{.splats = summary.splats,
                          .tiles = summary.tiles,
                          .antialiased = summary.appearance.antialiased,
                          .sh_degree = std::uint32_t(summary.appearance.sh_degree),
                          .checkpoint = summary.has_optimiser,
                          .bytes_read = source_of(scene).bytes_read(),
                          .levels = std::uint64_t(summary.levels)};
    store3(result.background, summary.appearance.background);
    if (drive) describe_drive(*drive, result);
    write_struct(info, with_bounds(result, summary.centres), "info");
  });
}

msp_status msp_scene_get_training(const msp_scene* scene, msp_training_info* info) {
  return guard([&] {
    const TrainingRecord record = source_of(scene).training().value_or(TrainingRecord{.downscale = 0});
    write_struct(info,
                 {.photos = record.views.size(),
                  .steps = record.step,
                  .planned_steps = record.steps,
                  .max_splats = record.max_splats,
                  .seed = record.seed,
                  .holdout = record.holdout,
                  .downscale = record.downscale,
                  .exposure = record.remedies.exposure,
                  .refine_poses = record.remedies.poses,
                  .robust = record.remedies.robust,
                  .sky = record.remedies.sky},
                 "info");
  });
}

msp_status msp_scene_get_orbit_camera(const msp_scene* scene, double turns, msp_camera* camera) {
  return guard([&] {
    if (!std::isfinite(turns)) fail(Status::argument, "turns is {}", turns);
    const std::scoped_lock lock(need(scene, "scene").orbit_mutex);
    // Or, while it waits, this thread may be handed a task of the host's that wants the same lock.
    if (!scene->orbit)
      scene->orbit = tbb::this_task_arena::isolate([&] { return find_orbit(*scene->source); });
    write_camera(camera, scene->orbit->camera(turns));
  });
}

msp_status msp_scene_save(const msp_scene* scene, const char* path, const msp_save_options* options) {
  return guard([&] {
    const SceneSource& source = source_of(scene);
    save_scene(source, read_path(path), read_save_options(options, scene->context->device),
               scene->context->monitor);
  });
}

msp_status msp_scene_check_save_path(const char* path, const msp_save_options* options) {
  return guard([&] { check_can_save(read_path(path), read_save_options(options)); });
}
