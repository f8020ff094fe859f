#include "backend/cuda/cuda_backend.h"

#include <functional>
#include <optional>

#include "backend/cuda/effect_stage.h"
#include "backend/cuda/kernels.h"
#include "backend/cuda/page_mover.h"
#include "backend/cuda/photo_shelf.h"
#include "backend/cuda/regrower.h"
#include "backend/cuda/share_stages.h"
#include "backend/cuda/upload.h"
#include "core/error.h"
#include "core/parallel.h"

namespace msp::cuda {
namespace {

constexpr std::size_t kFirstHitCapacity = std::size_t{1} << 18;
constexpr std::size_t kTilePixels = std::size_t{kTileSide} * kTileSide;
constexpr std::size_t kStagesPerPass = 8;
constexpr std::size_t kMostDepths = std::size_t{kMaxDepthSide} * kMaxDepthSide;
constexpr std::size_t kMostCells = std::size_t{RetouchPlan::kCellsAlong} * RetouchPlan::kCellsAlong;
// A core copies this many from cold memory in about 50 µs. Fewer are not worth waking another.
constexpr std::size_t kPixelsPerCopyTask = std::size_t{1} << 15;

// What one pass in flight has to itself.
struct Flight {
  Upload<VisiblePage> pages;
  Upload<PageBound> bounds;
  Upload<Rgba8> photo;
  Upload<float> depths;
  Upload<Stance> stances;
  Upload<CameraGradient<float>> actor_gradients;  // They come back the same way.
  Upload<LidarRay> rays;
  Upload<Arrival> arrivals;
  Interval upload, kernels{kStagesPerPass};
  std::size_t pixels = 0, trained_actors = 0;
  bool is_in_batch = false;
};

// Copies the view's window of its photo.
void stage_photo(const View& view, Rgba8* to) {
  const std::size_t width = view.window.size.width, height = view.window.size.height;
  const std::size_t band = 1 + kPixelsPerCopyTask / width;
  for_each_index("staging a photo", (height + band - 1) / band, [&](std::size_t index) {
    for (std::size_t y = index * band; y < std::min(height, (index + 1) * band); ++y) {
      std::copy_n(&view.photo->pixels[view.row_start(y)], width, to + y * width);
    }
  });
}

// Every stage only enqueues. Buffers grow, and so wait, only when a view is larger than any before it, and
// than those that the capacity expects.
class CudaBackend final : public Backend {
 public:
  CudaBackend(int ordinal, const Capacity& capacity)
      : ordinal_(ordinal),
        limits_(capacity.pass),
        expected_pages_(capacity.expected.pages),
        page_bytes_(page_bytes(capacity.purpose)),
        shelf_(queue_, capacity.device_photos, capacity.expected.tiles * kTilePixels),
        flights_(capacity.passes_in_flight) {
    counters_.fit(queue_, 1, 1);
    reports_.fit(flights_.size());
    fit_hits(std::max(kFirstHitCapacity, capacity.expected.hits));
    if (capacity.purpose != Purpose::training) return;
    regrower_.emplace(queue_, clock_);
    const auto [tiles, pages, hits] = capacity.expected;
    for (Flight& flight : flights_) fit_uploads(flight, pages, tiles * kTilePixels);
    fit_pass(pages, tiles, Purpose::training);
  }

  // Kernels may still be using memory that is about to go.
  ~CudaBackend() override {
    closing_.emplace(ordinal_, std::nothrow);
    cudaStreamSynchronize(stream());
  }

  std::byte* allocate(Tier tier, std::size_t bytes) override {
    const CurrentDevice current(ordinal_);
    if (tier == Tier::host) return mover_.pin_host_memory(bytes);
    void* memory = page_memory_.emplace_back(allocate_device(queue_, bytes)).get();
    // compute-sanitizer does not see batched copies, and would take every page for uninitialised.
    queue_.zero(memory, bytes);
    queue_.wait();
    return static_cast<std::byte*>(memory);
  }

  void move_pages(Tier to, std::span<const PageCopy> copies) override {
    const CurrentDevice current(ordinal_);
    mover_.start(to, copies, stream());
  }

  std::uint64_t finished_moves() override {
    const CurrentDevice current(ordinal_);
    return mover_.finished();
  }
  void await_moves() override {
    const CurrentDevice current(ordinal_);
    mover_.await();
  }

  void read_page(const PageCopy& copy) const override {
    const CurrentDevice current(ordinal_);
    check(cudaMemcpyAsync(copy.to, copy.from, page_bytes_, cudaMemcpyDefault, cudaStreamPerThread),
          "reading a page");
    check(cudaStreamSynchronize(cudaStreamPerThread), "reading a page");
  }

  void measure(Traffic& traffic) const override {
    traffic.peak_device_bytes = driver_bytes_ + queue_.peak_bytes;
    traffic.kernel_seconds = kernel_seconds_ + (regrower_ ? regrower_->seconds() : 0);
    traffic.paging_in_seconds = mover_.seconds(Tier::device);
    traffic.paging_out_seconds = mover_.seconds(Tier::host);
  }

  void survey(std::span<const RegionPages> regions, const Pruning& pruning,
              std::span<std::vector<float>> tensions) override {
    const CurrentDevice current(ordinal_);
    regrower().survey(regions, pruning, tensions);
  }

  void regrow(std::span<const Regrowth> regions, const Pruning& pruning, const Halving& halving) override {
    const CurrentDevice current(ordinal_);
    regrower().regrow(regions, pruning, halving);
  }

  void project(const View& view) override {
    const CurrentDevice current(ordinal_);
    begin_pass(view, "project");
    next_flight().is_in_batch = false;
    launch_project(pass_, view, {}, target_);
  }

  void bin() override {
    run_stage("bin", launch_bin);
    run_stage("sort", launch_sort);
  }
  void blend(Blending blending) override {
    blending_ = blending;
    if (blending == Blending::with_depth || blending == Blending::median_plane) fit_depths();
    if (blending == Blending::plane_cost) run_stage("aim", launch_aim);
    run_stage("blend", launch_blend, blending);
  }
  void apply(const Effects& effects) override {
    run_stage("effects", std::bind_front(&EffectStage::apply, &effect_stage_), *view_, effects);
  }
  void retouch(const RetouchPlan& plan) override {
    const CurrentDevice current(ordinal_);
    Rgba8* own = next_flight().photo.arrived.data();
    if (photo_ != own) PhotoShelf::copy(*view_, own, std::exchange(photo_, own), stream());
    run_stage("retouch", launch_retouch, own, plan);
  }
  void compare(float ssim_share) override {
    if (view_->trains_on_rays) return run_stage("compare", launch_compare_echoes);
    run_stage("compare", launch_compare, photo_, ssim_share);
  }
  void blend_backward() override { run_stage("blend backward", launch_blend_backward, blending_); }
  void update(const UpdateRates& rates) override {
    run_stage("update", launch_update, *view_, depth_finder(), rates, Slots{});
  }

  std::unique_ptr<ShareStages> make_share_stages(const Wire& wire) override {
    const CurrentDevice current(ordinal_);
    return cuda::make_share_stages(wire, queue_, view_stream_.get(), target_, clock_);
  }
  void reserve(std::span<const View* const> views) override {
    const CurrentDevice current(ordinal_);
    for (std::uint64_t number = submitted_; const View* view : views)
      fit_view(*view, flights_[number++ % flights_.size()]);
  }
  void take_records(const View& view, const Wire& wire) override {
    const CurrentDevice current(ordinal_);
    begin_pass(view, "take records");
    next_flight().is_in_batch = true;
    launch_take_records(pass_, wire, arrivals(), target_);
  }
  void give_gradients(const Wire& wire) override {
    run_stage("give gradients", launch_give_gradients, wire, arrivals(), depth_finder());
  }
  void* stream_handle() override { return stream(); }

  void submit() override {
    const CurrentDevice current(ordinal_);
    next_flight().actor_gradients.fetch(next_flight().trained_actors, stream());
    launch_report(pass_, reports_.data() + submitted_ % flights_.size(), target_);
    check(cudaGetLastError(), "launching kernels");
    next_flight().kernels.end(stage_, stream());
    ++submitted_;
  }

  PassResult retire() override {
    const CurrentDevice current(ordinal_);
    const std::size_t place = retired_ % flights_.size();
    const Flight& flight = flights_[place];
    check(cudaEventSynchronize(flight.kernels.end_event()), "running kernels");
    PassCounters report = reports_.data()[place];
    if (report.overflowed == 0) {
      ++retired_;
      const double seconds = flight.kernels.account(clock_, GpuRow::passes);
      // A batch is timed as a whole.
      if (!flight.is_in_batch) kernel_seconds_ += seconds;
      if (is_recording()) flight.upload.account(clock_, GpuRow::views);
      report.findings.loss /= float(flight.pixels);
      const CameraGradient<float>* actors = flight.actor_gradients.staged.data();
      return {.findings = report.findings,
              .actors = {actors, actors + flight.trained_actors},
              .remote_records = report.remote_records};
    }
    queue_.wait();
    retired_ = submitted_;
    queue_.zero(counters_.data(), sizeof(PassCounters));
    const std::uint64_t needed =
        std::max<std::uint64_t>(report.candidates(), pass_.capacity + std::uint64_t{1});
    if (needed > limits_.hits) return {PassResult::Outcome::too_many_hits};
    fit_hits(needed + needed / 2);
    return {PassResult::Outcome::outgrew_buffer};
  }

  void read_frame(const Frame& frame) override {
    const CurrentDevice current(ordinal_);
    read_plane(frame.colour, &pass_.colour->x, 3);
    read_plane(frame.alpha, pass_.alpha, 1);
    read_plane(frame.depth, pass_.depth, 1);
    read_plane(frame.median_depth, pass_.median_depth, 1);
    if (frame.ranges != nullptr) read_rays(frame.ranges);
    if (frame.echoes != nullptr) read_rays(frame.echoes);
    queue_.wait();
  }

 private:
  cudaStream_t stream() const { return queue_.stream.get(); }
  Flight& next_flight() { return flights_[submitted_ % flights_.size()]; }

  std::span<const Arrival> arrivals() {
    return {next_flight().arrivals.arrived.data(), view_->arrivals.size()};
  }
  DepthFinder depth_finder() {
    return view_->depths != nullptr ? DepthFinder(*view_, next_flight().depths.arrived.data())
                                    : DepthFinder();
  }

  void fit_view(const View& view, Flight& flight) {
    flight.pixels = std::size_t{view.window.size.width} * view.window.size.height;
    flight.trained_actors = view.is_training() ? view.actors.size() : 0;
    fit_uploads(flight, view.pages.size(), view.photo != nullptr ? flight.pixels : 0);
    if (view.trains_on_rays) flight.bounds.fit(queue_, view.pages.size(), limits_.pages);
    if (view.depths != nullptr) flight.depths.fit(queue_, kMostDepths, kMostDepths);
    flight.stances.fit(queue_, view.actors.size(), SIZE_MAX);
    flight.actor_gradients.fit(queue_, flight.trained_actors, SIZE_MAX);
    flight.rays.fit(queue_, view.rays.size(), SIZE_MAX);
    if (!view.arrivals.empty())
      flight.arrivals.fit(queue_, std::max(view.arrivals.size(), expected_pages_), limits_.pages);
    fit_pass(view.page_count(), tile_count(view.window.size),
             view.is_training() ? Purpose::training : Purpose::rendering);
  }

  void begin_pass(const View& view, const char* first_stage) {
    view_ = &view;
    Flight& flight = next_flight();
    fit_view(view, flight);
    pass_.size = view.window.size;
    pass_.background = view.appearance.background;
    pass_.pages = flight.pages.arrived.data();
    pass_.bounds = flight.bounds.arrived.data();
    send_view(view, flight);
    flight.kernels.begin(stream());
    stage_ = first_stage;
  }

  Regrower& regrower() {
    if (!regrower_) fail(Status::internal, "only a back end that trains can maintain pages");
    return *regrower_;
  }

  template <class Launch, class... Arguments>
  void run_stage(const char* name, const Launch& launch, const Arguments&... arguments) {
    const CurrentDevice current(ordinal_);
    next_flight().kernels.mark(std::exchange(stage_, name), stream());
    launch(pass_, arguments..., target_);
  }

  template <class T>
  T* fitted(DeviceArray<T>& array, std::size_t size, std::size_t limit) {
    array.fit(queue_, size, limit);
    return array.data();
  }

  void fit_hits(std::size_t wanted) {
    const std::size_t hits = std::min(wanted, limits_.hits);
    pass_.capacity = 0;
    pass_.candidates = fitted(candidates_, hits, hits);
    pass_.keys = fitted(keys_, hits, hits);
    pass_.sorted_hits = fitted(sorted_hits_, hits, hits);
    pass_.capacity = std::uint32_t(hits);
  }

  void read_plane(float* to, const float* from, std::size_t channels) const {
    if (to == nullptr) return;
    const std::size_t pixel = channels * sizeof(float), row = pass_.size.width * pixel;
    check(cudaMemcpy2DAsync(to + channels * view_->row_start(0), view_->area.size.width * pixel, from, row,
                            row, pass_.size.height, cudaMemcpyDefault, stream()),
          "reading a frame");
  }

  // Ranges or echoes.
  template <class T>
  void read_rays(T* to) {
    Echo* found = fitted(ray_results_, pass_.ray_count, 0);
    constexpr bool kEchoes = std::same_as<T, Echo>;
    launch_read_rays(pass_, kEchoes ? nullptr : &found->strength, kEchoes ? found : nullptr, target_);
    check(cudaMemcpyAsync(to + view_->first_ray, found, pass_.ray_count * sizeof(T), cudaMemcpyDefault,
                          stream()),
          "reading a sweep");
  }

  void stage_drive(const View& view, Flight& flight) {
    const std::size_t actors = view.actors.size();
    for (std::size_t actor = 0; actor < actors; ++actor)
      flight.stances.staged.data()[actor] = view.stance(actor + 1);
    std::fill_n(flight.actor_gradients.staged.data(), flight.trained_actors, CameraGradient<float>{});
    std::ranges::copy(view.rays, flight.rays.staged.data());
    pass_.stances = flight.stances.arrived.data();
    pass_.actor_gradients = flight.actor_gradients.arrived.data();
    pass_.rays = flight.rays.arrived.data();
    pass_.ray_count = std::uint32_t(view.rays.size());
    pass_.left = view.window.left;
  }

  // A step's view has its own stream, so that it travels while earlier passes run. None run before a frame.
  void send_view(const View& view, Flight& flight) {
    std::ranges::copy(view.pages, flight.pages.staged.data());
    std::ranges::copy(view.bounds, flight.bounds.staged.data());
    photo_ = shelf_.find(view);
    const bool sends_photo = view.photo != nullptr && photo_ == nullptr;
    if (sends_photo) stage_photo(view, flight.photo.staged.data());
    if (view.depths != nullptr) std::ranges::copy(view.depths->depths, flight.depths.staged.data());
    std::ranges::copy(view.arrivals, flight.arrivals.staged.data());
    stage_drive(view, flight);
    cudaStream_t way = view.is_training() ? view_stream_.get() : stream();
    flight.upload.begin(way);
    flight.pages.send(view.pages.size(), way);
    flight.bounds.send(view.bounds.size(), way);
    flight.photo.send(sends_photo ? flight.pixels : 0, way);
    flight.depths.send(view.depths != nullptr ? view.depths->depths.size() : 0, way);
    flight.stances.send(view.actors.size(), way);
    flight.actor_gradients.send(flight.trained_actors, way);
    flight.rays.send(view.rays.size(), way);
    flight.arrivals.send(view.arrivals.size(), way);
    flight.upload.end("view", way);
    if (way != stream()) check(cudaStreamWaitEvent(stream(), flight.upload.end_event()), "sending a view");
    if (!sends_photo) return;
    photo_ = flight.photo.arrived.data();
    shelf_.keep(view, photo_, stream());
  }

  void fit_uploads(Flight& flight, std::size_t pages, std::size_t photo_pixels) {
    flight.pages.fit(queue_, pages, limits_.pages);
    if (photo_pixels == 0) return;
    flight.bounds.fit(queue_, pages, limits_.pages);
    flight.photo.fit(queue_, photo_pixels, limits_.tiles * kTilePixels);
  }

  void fit_pass(std::size_t pages, std::size_t tiles, Purpose purpose) {
    const std::size_t records = pages * kPageSize, most_records = limits_.pages * kPageSize;
    const std::size_t pixels = tiles * kTilePixels, most_pixels = limits_.tiles * kTilePixels;
    pass_.counters = counters_.data();
    pass_.camera_gradient = &pass_.counters->findings.camera;
    pass_.chunks =
        fitted(chunks_, chunk_capacity(pass_.capacity, pages), chunk_capacity(limits_.hits, limits_.pages));
    pass_.records = fitted(records_, records, most_records);
    pass_.candidate_ends = fitted(candidate_ends_, records, most_records);
    pass_.tile_counts = fitted(tile_counts_, tiles, limits_.tiles);
    pass_.tile_starts = fitted(tile_starts_, tiles, limits_.tiles);
    pass_.tile_lists = fitted(tile_lists_, tiles, limits_.tiles);
    pass_.colour = fitted(colour_, pixels, most_pixels);
    if (purpose == Purpose::rendering) return;
    pass_.outliers = fitted(outliers_, kMostCells, kMostCells);
    pass_.gradients = fitted(gradients_, records, most_records);
    pass_.segments = fitted(segments_, segment_capacity(pass_.capacity, tiles), 0);
    pass_.colour_gradients = fitted(colour_gradients_, pixels, most_pixels);
  }

  void fit_depths() {
    const CurrentDevice current(ordinal_);
    const std::size_t pixels = next_flight().pixels;
    pass_.alpha = fitted(depths_, 3 * pixels, 3 * limits_.tiles * kTilePixels);
    pass_.depth = pass_.alpha + pixels;
    pass_.median_depth = pass_.depth + pixels;
  }

  std::optional<CurrentDevice> closing_;  // First, so that it outlasts all that the GPU must free.
  int ordinal_;
  PassLimits limits_;
  std::size_t expected_pages_;
  std::size_t page_bytes_;
  std::uint64_t driver_bytes_ = memory_state().driver_bytes;
  Queue queue_;
  Target target_ = target_for(stream());
  GpuClock clock_{ordinal_};
  Stream view_stream_ = make_stream();
  std::vector<DeviceMemory> page_memory_;
  PageMover mover_{page_bytes_, clock_};
  std::optional<Regrower> regrower_;  // In training.

  EffectStage effect_stage_{queue_};
  PhotoShelf shelf_;
  const Rgba8* photo_ = nullptr;  // Of the pass that is being launched.
  std::vector<Flight> flights_;
  PinnedArray<PassCounters> reports_;
  std::uint64_t submitted_ = 0, retired_ = 0;
  double kernel_seconds_ = 0;
  const View* view_ = nullptr;
  const char* stage_ = nullptr;  // The latest that was launched.
  Blending blending_{};
  Pass pass_{};

  // What pass_ points to.
  DeviceArray<PassCounters> counters_;
  DeviceArray<Chunk> chunks_;
  DeviceArray<Record> records_;
  DeviceArray<std::uint32_t> candidate_ends_, sorted_hits_, tile_counts_, tile_starts_;
  DeviceArray<RecordGradient> gradients_;
  DeviceArray<Candidate> candidates_;
  DeviceArray<std::uint64_t> keys_;
  DeviceArray<Segment> segments_;
  DeviceArray<TileList> tile_lists_;
  DeviceArray<Vec3f> colour_, colour_gradients_;
  DeviceArray<float> depths_;
  DeviceArray<std::uint8_t> outliers_;
  DeviceArray<Echo> ray_results_;
};

}  // namespace

PassCosts pass_costs(Purpose purpose, std::size_t passes_in_flight) {
  // Each array is rounded up to the driver's pages. This also covers the chunks of long pages.
  constexpr std::uint64_t kRounding = std::uint64_t{48} << 20;
  PassCosts costs{.fixed = kDriverBytes + kRounding,
                  .per_tile = 2 * sizeof(std::uint32_t) + sizeof(TileList) +
                              kTilePixels * (sizeof(Vec3f) + sizeof(PixelDepths)),
                  .per_page = passes_in_flight * sizeof(VisiblePage) + sizeof(Chunk) +
                              kPageSize * (sizeof(Record) + sizeof(std::uint32_t)),
                  .per_hit = sizeof(Candidate) + sizeof(std::uint64_t) + sizeof(Hit)};
  if (purpose == Purpose::training) {
    costs.fixed += sizeof(RegrowthMemory) + passes_in_flight * kMostDepths * sizeof(float);
    costs.per_tile +=
        kPatchesPerTile * sizeof(Segment) + kTilePixels * (sizeof(Vec3f) + passes_in_flight * sizeof(Rgba8));
    costs.per_page +=
        passes_in_flight * (sizeof(PageBound) + sizeof(Arrival)) + kPageSize * sizeof(RecordGradient);
    costs.per_hit += kPatchesPerTile * sizeof(Segment) / kSegmentLength + 1;
  }
  return costs;
}

std::unique_ptr<Backend> make_backend(const Device& device, const Capacity& capacity) {
  const CurrentDevice current(device.ordinal);
  return std::make_unique<CudaBackend>(device.ordinal, capacity);
}

}  // namespace msp::cuda
