// Metrosplat for C++11 and later: move-only owners of the C handles, and exceptions in place of statuses.
// Each member forwards to the C function of like name, which metrosplat.h documents. Options and results are
// the C structs; start options from their MSP_..._INIT.
#ifndef METROSPLAT_METROSPLAT_HPP
#define METROSPLAT_METROSPLAT_HPP

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "metrosplat.h"

namespace metrosplat {

class Error : public std::runtime_error {
 public:
  Error(msp_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  msp_status status() const { return status_; }

 private:
  msp_status status_;
};

// An exception from a callback cancels the job, and is thrown again to its caller.
using LogCallback = std::function<void(msp_log_level level, const char* message)>;
// Returns false to cancel the job.
using ProgressCallback = std::function<bool(const char* stage, std::uint64_t done, std::uint64_t total)>;

namespace detail {

inline void check(msp_status status) {
  if (status != MSP_OK) throw Error(status, msp_last_error());
}

template <class Item>
std::vector<Item> list(std::uint64_t count, const Item& initial, msp_status (*getter)(std::uint64_t, Item*)) {
  std::vector<Item> items(count, initial);
  for (std::uint64_t index = 0; index < count; ++index) check(getter(index, &items[index]));
  return items;
}

class Callbacks {
 public:
  Callbacks(LogCallback log, ProgressCallback progress)
      : log_(std::move(log)), progress_(std::move(progress)) {}

  static void on_log(void* user_data, msp_log_level level, const char* message) {
    Callbacks& self = *static_cast<Callbacks*>(user_data);
    self.call([&] { return !self.log_ || (self.log_(level, message), true); });
  }
  static int on_progress(void* user_data, const char* stage, std::uint64_t done, std::uint64_t total) {
    Callbacks& self = *static_cast<Callbacks*>(user_data);
    return self.call([&] { return !self.progress_ || self.progress_(stage, done, total); }) ? 0 : 1;
  }

  void rethrow() {
    const std::lock_guard<std::recursive_mutex> lock(mutex_);
    std::exception_ptr thrown;
    std::swap(thrown, thrown_);
    if (thrown) std::rethrow_exception(thrown);
  }

 private:
  template <class Body>
  bool call(const Body& body) {
    const std::lock_guard<std::recursive_mutex> lock(mutex_);
    try {
      return !thrown_ && body();
    } catch (...) {
      thrown_ = std::current_exception();
      return false;
    }
  }

  LogCallback log_;
  ProgressCallback progress_;
  std::recursive_mutex mutex_;
  std::exception_ptr thrown_;
};

// Owns a C handle, and a share of the callbacks that it reports to.
template <class T>
class Handle {
 public:
  Handle(Handle&& other) noexcept : release_(other.release_) { swap(other); }
  Handle& operator=(Handle&& other) noexcept {
    Handle taken(std::move(other));
    swap(taken);
    return *this;
  }
  ~Handle() { release_(handle_); }

  // For calling the C API. NULL after a move.
  T* get() const { return handle_; }

 protected:
  explicit Handle(void (*release)(T*), std::shared_ptr<Callbacks> callbacks = nullptr)
      : release_(release), callbacks_(std::move(callbacks)) {}
  template <class Parent>
  Handle(void (*release)(T*), const Handle<Parent>& parent) : Handle(release, parent.callbacks_) {}

  T** out() { return &handle_; }
  Callbacks* callbacks() const { return callbacks_.get(); }
  // For calls that may have run callbacks.
  void finish(msp_status status) const {
    if (callbacks_) callbacks_->rethrow();
    check(status);
  }
  // Fills `result` with getter(handle, arguments..., &result).
  template <class Result, class Getter, class... Arguments>
  Result query(Result result, Getter getter, Arguments... arguments) const {
    check(getter(handle_, arguments..., &result));
    return result;
  }

 private:
  template <class>
  friend class Handle;

  void swap(Handle& other) noexcept {
    std::swap(handle_, other.handle_);
    callbacks_.swap(other.callbacks_);
  }

  T* handle_ = nullptr;
  void (*release_)(T*);
  std::shared_ptr<Callbacks> callbacks_;
};

}  // namespace detail

inline std::string version() { return msp_version(); }

inline std::vector<msp_device_info> devices() {
  std::uint64_t count = 0;
  detail::check(msp_device_get_count(&count));
  return detail::list(count, msp_device_info MSP_DEVICE_INFO_INIT, msp_device_get_info);
}

struct Machine {
  std::vector<msp_device_links> links;  // For each of devices().
  std::vector<msp_numa_node> numa_nodes;
  std::vector<msp_network_card> network_cards;
  std::vector<std::string> warnings;
};

inline Machine machine() {
  msp_machine_info info = MSP_MACHINE_INFO_INIT;
  detail::check(msp_machine_get_info(&info));
  return {
      detail::list(devices().size(), msp_device_links MSP_DEVICE_LINKS_INIT, msp_device_get_links),
      detail::list(info.numa_nodes, msp_numa_node MSP_NUMA_NODE_INIT, msp_machine_get_numa_node),
      detail::list(info.network_cards, msp_network_card MSP_NETWORK_CARD_INIT, msp_machine_get_network_card),
      std::vector<std::string>(info.warnings, info.warnings + info.warning_count)};
}

inline msp_membership membership_from_launcher() {
  msp_membership membership = MSP_MEMBERSHIP_INIT;
  detail::check(msp_membership_from_launcher(&membership));
  return membership;
}

inline std::vector<std::uint8_t> make_nccl_id() {
  std::vector<std::uint8_t> id(MSP_NCCL_ID_BYTES);
  detail::check(msp_membership_make_nccl_id(id.data()));
  return id;
}

inline msp_camera downscaled(msp_camera camera, std::uint32_t downscale) {
  detail::check(msp_camera_downscale(&camera, downscale));
  return camera;
}

inline msp_place locate(const msp_georeference& georeference, const double* point) {
  msp_place place = MSP_PLACE_INIT;
  detail::check(msp_georeference_locate(&georeference, point, &place));
  return place;
}

inline bool is_scene_path(const std::string& path) { return msp_scene_accepts_path(path.c_str()) != 0; }

inline void check_save_path(const std::string& path,
                            const msp_save_options& options = MSP_SAVE_OPTIONS_INIT) {
  detail::check(msp_scene_check_save_path(path.c_str(), &options));
}

class Context : public detail::Handle<msp_context> {
 public:
  explicit Context(const std::string& device = "auto", LogCallback log = nullptr,
                   ProgressCallback progress = nullptr)
      : Context(on_device(device), std::move(log), std::move(progress)) {}
  // The callbacks take the place of those in the options.
  explicit Context(msp_context_options options, LogCallback log = nullptr,
                   ProgressCallback progress = nullptr)
      : Handle(msp_context_release,
               std::make_shared<detail::Callbacks>(std::move(log), std::move(progress))) {
    options.log = detail::Callbacks::on_log;
    options.progress = detail::Callbacks::on_progress;
    options.user_data = callbacks();
    options.release = nullptr;
    finish(msp_context_create(&options, out()));
  }

  msp_device_info device() const {
    return query<msp_device_info>(MSP_DEVICE_INFO_INIT, msp_context_get_device);
  }
  void cancel() const { msp_context_cancel(get()); }
  void clear_cancel() const { msp_context_clear_cancel(get()); }

  std::vector<msp_link_sample> measure_links() const {
    std::vector<msp_link_sample> samples(MSP_MAX_LINK_SAMPLES);
    std::uint64_t count = 0;
    finish(msp_context_measure_links(get(), samples.data(), samples.size(), &count));
    samples.resize(count);
    return samples;
  }

  void synth_object(const std::string& folder,
                    const msp_synth_object_options& options = MSP_SYNTH_OBJECT_OPTIONS_INIT) const {
    finish(msp_context_synth_object(get(), folder.c_str(), &options));
  }
  void synth_city(const std::string& folder,
                  const msp_synth_city_options& options = MSP_SYNTH_CITY_OPTIONS_INIT) const {
    finish(msp_context_synth_city(get(), folder.c_str(), &options));
  }
  void synth_drive(const std::string& folder,
                   const msp_synth_drive_options& options = MSP_SYNTH_DRIVE_OPTIONS_INIT) const {
    finish(msp_context_synth_drive(get(), folder.c_str(), &options));
  }
  msp_repair_info repair_scene(const std::string& path, const std::string& repaired_path) const {
    msp_repair_info info = MSP_REPAIR_INFO_INIT;
    finish(msp_context_repair_scene(get(), path.c_str(), repaired_path.c_str(), &info));
    return info;
  }
  // An empty path is not written.
  msp_ortho_info write_orthophoto(const detail::Handle<msp_scene>& scene, const std::string& colour_path,
                                  const std::string& height_path,
                                  const msp_ortho_options& options = MSP_ORTHO_OPTIONS_INIT) const {
    msp_ortho_info info = MSP_ORTHO_INFO_INIT;
    finish(
        msp_context_write_orthophoto(get(), scene.get(), colour_path.empty() ? nullptr : colour_path.c_str(),
                                     height_path.empty() ? nullptr : height_path.c_str(), &options, &info));
    return info;
  }

 private:
  static msp_context_options on_device(const std::string& device) {
    msp_context_options options = MSP_CONTEXT_OPTIONS_INIT;
    options.device = device.c_str();
    return options;
  }
};

class CaptureBuilder : public detail::Handle<msp_capture_builder> {
 public:
  CaptureBuilder() : Handle(msp_capture_builder_release) { finish(msp_capture_builder_create(out())); }

  void add_photo(const msp_photo& photo, const msp_camera& camera) {
    finish(msp_capture_builder_add_photo(get(), &photo, &camera));
  }
  void add_points(const double* positions, const std::uint8_t* colours, std::uint64_t count) {
    finish(msp_capture_builder_add_points(get(), positions, colours, count));
  }
  void add_lidar(const double* positions, const std::uint8_t* colours, std::uint64_t count) {
    finish(msp_capture_builder_add_lidar(get(), positions, colours, count));
  }
  void set_georeference(const msp_georeference& georeference) {
    finish(msp_capture_builder_set_georeference(get(), &georeference));
  }

  void start_drive(const double* frame_times, std::uint64_t frames, const double* poses,
                   std::uint64_t pose_count) {
    finish(msp_capture_builder_start_drive(get(), frame_times, frames, poses, pose_count));
  }
  void mount_camera(const std::string& name, const msp_camera& camera) {
    finish(msp_capture_builder_mount_camera(get(), name.c_str(), &camera));
  }
  void mount_lidar(const std::string& name, const msp_lidar& lidar) {
    finish(msp_capture_builder_mount_lidar(get(), name.c_str(), &lidar));
  }
  void add_frame_photo(std::uint64_t camera, std::uint64_t frame, double time, const msp_photo& photo) {
    finish(msp_capture_builder_add_frame_photo(get(), camera, frame, time, &photo));
  }
  void add_sweep(std::uint64_t lidar, std::uint64_t frame, double time, const msp_sweep& sweep) {
    finish(msp_capture_builder_add_sweep(get(), lidar, frame, time, &sweep));
  }
  void add_track(const msp_track& track) { finish(msp_capture_builder_add_track(get(), &track)); }
};

class Capture : public detail::Handle<msp_capture> {
 public:
  Capture(const Context& context, const std::string& path,
          const msp_capture_options& options = MSP_CAPTURE_OPTIONS_INIT)
      : Handle(msp_capture_release, context) {
    finish(msp_capture_open(context.get(), path.c_str(), &options, out()));
  }
  explicit Capture(const CaptureBuilder& builder) : Handle(msp_capture_release) {
    finish(msp_capture_builder_build(builder.get(), out()));
  }
  Capture(const Context& context, const msp_benchmark_city_options& city)
      : Handle(msp_capture_release, context) {
    finish(msp_capture_create_benchmark_city(context.get(), &city, out()));
  }
  // As msp_scene_refine_capture().
  Capture(const detail::Handle<msp_scene>& scene, const Capture& recorded)
      : Handle(msp_capture_release, scene) {
    finish(msp_scene_refine_capture(scene.get(), recorded.get(), out()));
  }

  msp_capture_info info() const {
    return query<msp_capture_info>(MSP_CAPTURE_INFO_INIT, msp_capture_get_info);
  }
  msp_georeference georeference() const {
    return query<msp_georeference>(MSP_GEOREFERENCE_INIT, msp_capture_get_georeference);
  }
  std::string name(std::uint64_t photo) const { return query<const char*>("", msp_capture_get_name, photo); }
  std::string path(std::uint64_t photo) const { return query<const char*>("", msp_capture_get_path, photo); }
  msp_camera camera(std::uint64_t photo) const {
    return query<msp_camera>(MSP_CAMERA_INIT, msp_capture_get_camera, photo);
  }
};

// Owns the arrays that an msp_splats points to.
struct Splats {
  Splats(std::size_t count, std::uint32_t degree)
      : sh_degree(degree),
        positions(3 * count),
        log_scales(3 * count),
        rotations(4 * count),
        opacities(count),
        sh(3 * count * (degree + 1) * (degree + 1)) {}

  std::size_t size() const { return opacities.size(); }
  // Throws if the arrays no longer agree in length.
  msp_splats view() const {
    if (positions.size() != 3 * size() || log_scales.size() != 3 * size() || rotations.size() != 4 * size() ||
        sh.size() != 3 * size() * (sh_degree + 1) * (sh_degree + 1)) {
      throw Error(MSP_ERROR_ARGUMENT, "the arrays of the splats disagree in length");
    }
    msp_splats result = MSP_SPLATS_INIT;
    result.count = size();
    result.sh_degree = sh_degree;
    result.positions = const_cast<double*>(positions.data());
    result.log_scales = const_cast<float*>(log_scales.data());
    result.rotations = const_cast<float*>(rotations.data());
    result.opacities = const_cast<float*>(opacities.data());
    result.sh = const_cast<float*>(sh.data());
    return result;
  }

  std::uint32_t sh_degree;
  std::vector<double> positions;
  std::vector<float> log_scales, rotations, opacities, sh;
};

class Scene : public detail::Handle<msp_scene> {
 public:
  Scene(const Context& context, const std::string& path,
        const msp_open_options& options = MSP_OPEN_OPTIONS_INIT)
      : Handle(msp_scene_release, context) {
    finish(msp_scene_open(context.get(), path.c_str(), &options, out()));
  }
  Scene(const Context& context, const msp_source& source,
        const msp_open_options& options = MSP_OPEN_OPTIONS_INIT)
      : Handle(msp_scene_release, context) {
    finish(msp_scene_open_source(context.get(), &source, &options, out()));
  }
  Scene(const Context& context, const msp_splats& splats,
        const msp_scene_options& options = MSP_SCENE_OPTIONS_INIT)
      : Handle(msp_scene_release, context) {
    finish(msp_scene_create(context.get(), &splats, &options, out()));
  }
  Scene(const Context& context, const msp_benchmark_city_options& city) : Handle(msp_scene_release, context) {
    finish(msp_scene_create_benchmark_city(context.get(), &city, out()));
  }
  Scene(const Scene& scene, const msp_edit_options& edits) : Handle(msp_scene_release, scene) {
    finish(msp_scene_edit(scene.get(), &edits, out()));
  }
  // Merges two scenes.
  Scene(const Context& context, const Scene& first, const Scene& second)
      : Handle(msp_scene_release, context) {
    finish(msp_scene_merge(context.get(), first.get(), second.get(), out()));
  }

  msp_scene_info info() const { return query<msp_scene_info>(MSP_SCENE_INFO_INIT, msp_scene_get_info); }
  msp_georeference georeference() const {
    return query<msp_georeference>(MSP_GEOREFERENCE_INIT, msp_scene_get_georeference);
  }
  msp_training_info training() const {
    return query<msp_training_info>(MSP_TRAINING_INFO_INIT, msp_scene_get_training);
  }
  msp_actor actor(std::uint64_t index, double time) const {
    return query<msp_actor>(MSP_ACTOR_INIT, msp_scene_get_actor, index, time);
  }
  msp_tile_info tile(std::uint64_t index) const {
    return query<msp_tile_info>(MSP_TILE_INFO_INIT, msp_scene_get_tile, index);
  }
  Splats read_tile(std::uint64_t index) const {
    Splats splats(tile(index).splats, info().sh_degree);
    read_tile(index, splats.view());
    return splats;
  }
  void read_tile(std::uint64_t index, const msp_splats& arrays) const {
    detail::check(msp_scene_read_tile(get(), index, &arrays));
  }
  std::vector<std::uint64_t> select_tiles(const msp_camera& camera,
                                          const msp_render_options& options = MSP_RENDER_OPTIONS_INIT) const {
    std::uint64_t count = 0;
    detail::check(msp_scene_select_tiles(get(), &camera, &options, nullptr, 0, &count));
    std::vector<std::uint64_t> tiles(count);
    detail::check(msp_scene_select_tiles(get(), &camera, &options, tiles.data(), count, &count));
    return tiles;
  }
  msp_camera orbit_camera(double turns) const {
    return query<msp_camera>(MSP_CAMERA_INIT, msp_scene_get_orbit_camera, turns);
  }
  void save(const std::string& path, const msp_save_options& options = MSP_SAVE_OPTIONS_INIT) const {
    finish(msp_scene_save(get(), path.c_str(), &options));
  }

 private:
  friend class Trainer;
  explicit Scene(const detail::Handle<msp_trainer>& trainer) : Handle(msp_scene_release, trainer) {
    finish(msp_trainer_snapshot(trainer.get(), out()));
  }
};

class Verification : public detail::Handle<msp_verification> {
 public:
  Verification(const Context& context, const std::string& path) : Handle(msp_verification_release, context) {
    finish(msp_verification_create(context.get(), path.c_str(), out()));
  }

  msp_verification_info info() const {
    return query<msp_verification_info>(MSP_VERIFICATION_INFO_INIT, msp_verification_get_info);
  }
  std::string problem(std::uint64_t index) const {
    return query<const char*>("", msp_verification_get_problem, index);
  }
};

// Owns the arrays that an msp_frame points to. Rendering sizes them, and leaves the unwanted ones empty.
class Frame {
 public:
  enum Output : unsigned { kColour = 1, kAlpha = 2, kDepth = 4, kMedianDepth = 8, kNormal = 16 };
  // `outputs` is a sum of Output.
  explicit Frame(unsigned outputs = kColour) : outputs_(outputs) {}

  std::uint32_t width() const { return width_; }
  std::uint32_t height() const { return height_; }
  const std::vector<float>& colour() const { return colour_; }
  const std::vector<float>& alpha() const { return alpha_; }
  const std::vector<float>& depth() const { return depth_; }
  const std::vector<float>& median_depth() const { return median_depth_; }
  const std::vector<float>& normal() const { return normal_; }

  void write_colour_png(const std::string& path) const {
    const msp_frame frame = view();
    detail::check(msp_frame_write_colour_png(&frame, width_, height_, path.c_str()));
  }
  // `kind` is kDepth or kMedianDepth.
  void write_depth_png(const std::string& path, double unit, Output kind = kDepth) const {
    msp_frame frame = view();
    if (kind == kMedianDepth) frame.depth = frame.median_depth;
    detail::check(msp_frame_write_depth_png(&frame, width_, height_, path.c_str(), unit));
  }

 private:
  friend class Renderer;
  friend class Trainer;

  static float* data(const std::vector<float>& values) {
    return values.empty() ? nullptr : const_cast<float*>(values.data());
  }
  msp_frame view() const {
    return {sizeof(msp_frame), std::uint64_t{width_} * height_,
            data(colour_),     data(alpha_),
            data(depth_),      data(median_depth_),
            data(normal_)};
  }
  msp_frame fit(const msp_camera& camera) {
    downscaled(camera, 1);  // Checks the size before it is allocated.
    const std::size_t pixels = std::size_t{camera.width} * camera.height;
    width_ = height_ = 0;
    if ((outputs_ & kColour) != 0) colour_.resize(3 * pixels);
    if ((outputs_ & kAlpha) != 0) alpha_.resize(pixels);
    if ((outputs_ & kDepth) != 0) depth_.resize(pixels);
    if ((outputs_ & kMedianDepth) != 0) median_depth_.resize(pixels);
    if ((outputs_ & kNormal) != 0) normal_.resize(3 * pixels);
    width_ = camera.width;
    height_ = camera.height;
    return view();
  }

  unsigned outputs_;
  std::uint32_t width_ = 0, height_ = 0;
  std::vector<float> colour_, alpha_, depth_, median_depth_, normal_;
};

class Renderer : public detail::Handle<msp_renderer> {
 public:
  Renderer(const Context& context, const Scene& scene) : Handle(msp_renderer_release, context) {
    finish(msp_renderer_create(context.get(), scene.get(), out()));
  }

  void render(const msp_camera& camera, Frame& frame,
              const msp_render_options& options = MSP_RENDER_OPTIONS_INIT) {
    render(camera, frame.fit(camera), options);
  }
  void render(const msp_camera& camera, const msp_frame& arrays,
              const msp_render_options& options = MSP_RENDER_OPTIONS_INIT) {
    finish(msp_renderer_render(get(), &camera, &options, &arrays));
  }
  msp_renderer_info info() const {
    return query<msp_renderer_info>(MSP_RENDERER_INFO_INIT, msp_renderer_get_info);
  }
  msp_pick pick(const msp_camera& camera, double u, double v) {
    return query<msp_pick>(MSP_PICK_INIT, msp_renderer_pick, &camera, u, v);
  }
};

class Trainer : public detail::Handle<msp_trainer> {
 public:
  Trainer(const Context& context, const Capture& capture,
          const msp_train_options& options = MSP_TRAIN_OPTIONS_INIT)
      : Trainer(context) {
    finish(msp_trainer_create(context.get(), capture.get(), &options, out()));
  }
  static Trainer resume(const Context& context, const Capture& capture, const Scene& checkpoint,
                        const msp_train_options& options = MSP_TRAIN_OPTIONS_INIT) {
    Trainer trainer(context);
    trainer.finish(
        msp_trainer_resume(context.get(), capture.get(), checkpoint.get(), &options, trainer.out()));
    return trainer;
  }
  static Trainer refine(const Context& context, const Capture& capture, const Scene& scene,
                        const msp_train_options& options = MSP_TRAIN_OPTIONS_INIT) {
    Trainer trainer(context);
    trainer.finish(msp_trainer_refine(context.get(), capture.get(), scene.get(), &options, trainer.out()));
    return trainer;
  }

  void run(std::uint64_t steps = MSP_ALL_STEPS) { finish(msp_trainer_run(get(), steps)); }
  msp_trainer_info info() { return query<msp_trainer_info>(MSP_TRAINER_INFO_INIT, msp_trainer_get_info); }
  msp_traffic traffic() { return query<msp_traffic>(MSP_TRAFFIC_INIT, msp_trainer_get_traffic); }
  msp_link_report link_report() {
    return query<msp_link_report>(MSP_LINK_REPORT_INIT, msp_trainer_get_link_report);
  }
  void render(const msp_camera& camera, Frame& frame,
              const msp_render_options& options = MSP_RENDER_OPTIONS_INIT) {
    render(camera, frame.fit(camera), options);
  }
  void render(const msp_camera& camera, const msp_frame& arrays,
              const msp_render_options& options = MSP_RENDER_OPTIONS_INIT) {
    finish(msp_trainer_render(get(), &camera, &options, &arrays));
  }
  Scene snapshot() { return Scene(*this); }
  void save(const std::string& path, const msp_save_options& options = MSP_SAVE_OPTIONS_INIT) {
    finish(msp_trainer_save(get(), path.c_str(), &options));
  }

 private:
  explicit Trainer(const Context& context) : Handle(msp_trainer_release, context) {}
};

class Evaluation : public detail::Handle<msp_evaluation> {
 public:
  Evaluation(const Context& context, const Scene& scene, const Capture& capture,
             const msp_evaluation_options& options = MSP_EVALUATION_OPTIONS_INIT)
      : Handle(msp_evaluation_release, context) {
    finish(msp_evaluation_create(context.get(), scene.get(), capture.get(), &options, out()));
  }

  msp_evaluation_info info() const {
    return query<msp_evaluation_info>(MSP_EVALUATION_INFO_INIT, msp_evaluation_get_info);
  }
  msp_view_score view(std::uint64_t index) const {
    return query<msp_view_score>(MSP_VIEW_SCORE_INIT, msp_evaluation_get_view, index);
  }
};

class Simulation : public detail::Handle<msp_simulation> {
 public:
  Simulation(const Context& context, const Scene& scene,
             const msp_simulation_options& options = MSP_SIMULATION_OPTIONS_INIT)
      : Handle(msp_simulation_release, context) {
    finish(msp_simulation_create(context.get(), scene.get(), &options, out()));
  }
  Simulation(const Context& context, const Scene& scene, const std::string& scenario_path)
      : Simulation(context, scene,
                   msp_simulation_options{sizeof(msp_simulation_options), scenario_path.c_str(), nullptr}) {}

  msp_simulation_info info() const {
    return query<msp_simulation_info>(MSP_SIMULATION_INFO_INIT, msp_simulation_get_info);
  }
  void seek(std::uint64_t variant, std::uint64_t frame) {
    finish(msp_simulation_seek(get(), variant, frame));
  }
  void set_time(double time) { finish(msp_simulation_set_time(get(), time)); }
  msp_motion motion(std::uint64_t actor) const {
    return query<msp_motion>(MSP_MOTION_INIT, msp_simulation_get_motion, actor);
  }
  void set_motion(std::uint64_t actor, const msp_motion& motion) {
    finish(msp_simulation_set_motion(get(), actor, &motion));
  }
  msp_actor actor(std::uint64_t index) const {
    return query<msp_actor>(MSP_ACTOR_INIT, msp_simulation_get_actor, index);
  }
  msp_sensor sensor(std::uint64_t index, msp_camera* camera = nullptr) const {
    msp_sensor result = MSP_SENSOR_INIT;
    detail::check(msp_simulation_get_sensor(get(), index, &result, camera));
    return result;
  }
  void render(std::uint64_t sensor, const msp_sensor_frame& frame) {
    finish(msp_simulation_render(get(), sensor, &frame));
  }
  msp_recording_info write(const std::string& folder) {
    msp_recording_info info = MSP_RECORDING_INFO_INIT;
    finish(msp_simulation_write(get(), folder.c_str(), &info));
    return info;
  }
};

class Trace : public detail::Handle<msp_trace> {
 public:
  explicit Trace(const std::string& path, const msp_trace_options& options = MSP_TRACE_OPTIONS_INIT)
      : Handle(msp_trace_release) {
    detail::check(msp_trace_start(path.c_str(), &options, out()));
  }

  msp_trace_info finish() { return query<msp_trace_info>(MSP_TRACE_INFO_INIT, msp_trace_finish); }
};

}  // namespace metrosplat

#endif
