#include "backend/cuda/cuda_backend.h"

#include "backend/cuda/kernels.h"
#include "backend/cuda/runtime.h"

namespace msp::cuda {
namespace {

constexpr std::size_t kFirstHitCapacity = std::size_t{1} << 18;

// What one pass in flight has to itself.
struct Flight {
  PinnedArray<VisiblePage> staged_pages;
  DeviceArray<VisiblePage> pages;
  Event pages_arrived = make_event(), finished = make_event();
  std::size_t pixels = 0;
};

// Every stage only enqueues. Buffers grow, and so wait, only when a view is larger than any before it.
class CudaBackend final : public Backend {
 public:
  CudaBackend(int ordinal, Purpose purpose) : ordinal_(ordinal), training_(purpose == Purpose::training) {
    check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, ordinal),
          "querying the GPU");
    counters_.fit(queue_, 1);
    reports_.fit(flights_.size());
    fit_hits(kFirstHitCapacity);
  }

  // Kernels may still be writing to pinned memory.
  ~CudaBackend() override { cudaStreamSynchronize(stream()); }

  void reserve(std::uint32_t count) override {
    const CurrentDevice current(ordinal_);
    splats_.extend(queue_, count);
    if (training_) optimisers_.extend(queue_, count);
  }

  void write_page(Slot slot, const Page& page) override {
    const CurrentDevice current(ordinal_);
    queue_.copy(splats_.data() + slot, page.splats.get(), sizeof(SplatRows));
    if (!training_) return;
    if (page.optimiser) {
      queue_.copy(optimisers_.data() + slot, page.optimiser.get(), sizeof(OptimiserRows));
    } else {
      queue_.zero(optimisers_.data() + slot, sizeof(OptimiserRows));
    }
  }

  void read_page(Slot slot, Page& page) override {
    const CurrentDevice current(ordinal_);
    queue_.copy(page.splats.get(), splats_.data() + slot, sizeof(SplatRows));
    if (page.optimiser) queue_.copy(page.optimiser.get(), optimisers_.data() + slot, sizeof(OptimiserRows));
    queue_.wait();
  }

  std::span<const SurveyRows> survey(std::span<const Slot> slots) override {
    if (slots.empty()) return {};
    const CurrentDevice current(ordinal_);
    survey_.fit(slots.size());
    const Slot* on_device = upload(surveyed_slots_, slots);
    launch_survey(splats_.data(), optimisers_.data(), on_device, std::uint32_t(slots.size()), survey_.data(),
                  stream());
    check_launch();
    queue_.wait();
    return {survey_.data(), slots.size()};
  }

  void rebuild(std::span<const PagePlan> plans, const SplitShape& split) override {
    if (plans.empty()) return;
    const CurrentDevice current(ordinal_);
    launch_rebuild(splats_.data(), optimisers_.data(), upload(plans_, plans), std::uint32_t(plans.size()),
                   split, stream());
    check_launch();
  }

  PhotoId add_photo(Image photo) override {
    const CurrentDevice current(ordinal_);
    upload(photos_.emplace_back(), std::span<const Rgba8>(photo.pixels));
    return PhotoId(photos_.size() - 1);
  }

  std::uint64_t peak_device_bytes() const override { return queue_.peak_bytes; }

  void project(const View& view) override {
    const CurrentDevice current(ordinal_);
    view_ = &view;
    Flight& flight = flights_[submitted_ % flights_.size()];
    flight.pixels = std::size_t{view.camera.size.width} * view.camera.size.height;
    send_pages(view.pages, flight);
    prepare_pass(view, flight);
    launch_project(pass_, view, stream());
  }

  void bin() override {
    const CurrentDevice current(ordinal_);
    launch_bin(pass_, multiprocessors_, stream());
  }

  void blend(Purpose purpose) override {
    const CurrentDevice current(ordinal_);
    launch_blend(pass_, purpose, stream());
  }

  void compare(PhotoId photo, float ssim_share) override {
    const CurrentDevice current(ordinal_);
    launch_compare(pass_, photos_[photo].data(), ssim_share, stream());
  }

  void blend_backward() override {
    const CurrentDevice current(ordinal_);
    launch_blend_backward(pass_, multiprocessors_, stream());
  }

  void update(const UpdateRates& rates) override {
    const CurrentDevice current(ordinal_);
    launch_update(pass_, *view_, rates, stream());
  }

  void submit() override {
    const CurrentDevice current(ordinal_);
    const std::size_t place = submitted_ % flights_.size();
    launch_report(pass_, reports_.data() + place, stream());
    check_launch();
    check(cudaEventRecord(flights_[place].finished.get(), stream()), "ending a pass");
    ++submitted_;
  }

  std::optional<float> retire() override {
    const CurrentDevice current(ordinal_);
    const std::size_t place = retired_ % flights_.size();
    check(cudaEventSynchronize(flights_[place].finished.get()), "running kernels");
    const PassCounters report = reports_.data()[place];
    if (report.overflowed == 0) {
      ++retired_;
      return report.loss / float(flights_[place].pixels);
    }
    queue_.wait();
    retired_ = submitted_;
    queue_.zero(counters_.data(), sizeof(PassCounters));
    const std::uint64_t needed =
        std::max<std::uint64_t>(report.candidates(), pass_.capacity + std::uint64_t{1});
    check_tile_hits(needed);
    fit_hits(std::min(2 * needed, kMaxTileHits));
    return std::nullopt;
  }

  void read_frame(const Frame& frame) override {
    const CurrentDevice current(ordinal_);
    const std::size_t pixels = std::size_t{pass_.size.width} * pass_.size.height;
    if (frame.colour != nullptr) queue_.copy(frame.colour, pass_.colour, pixels * sizeof(Vec3f));
    if (frame.alpha != nullptr) queue_.copy(frame.alpha, pass_.alpha, pixels * sizeof(float));
    if (frame.depth != nullptr) queue_.copy(frame.depth, pass_.depth, pixels * sizeof(float));
    queue_.wait();
  }

 private:
  cudaStream_t stream() const { return queue_.stream.get(); }
  static void check_launch() { check(cudaGetLastError(), "launching kernels"); }

  template <class T>
  T* fitted(DeviceArray<T>& array, std::size_t size) {
    array.fit(queue_, size);
    return array.data();
  }

  template <class T>
  const T* upload(DeviceArray<T>& array, std::span<const T> values) {
    queue_.copy(fitted(array, values.size()), values.data(), values.size_bytes());
    return array.data();
  }

  void fit_hits(std::size_t capacity) {
    pass_.capacity = 0;
    pass_.candidates = fitted(candidates_, capacity);
    pass_.keys = fitted(keys_, capacity);
    pass_.sorted_records = fitted(sorted_records_, capacity);
    pass_.capacity = std::uint32_t(capacity);
  }

  // On its own stream, so that the list travels while earlier passes run.
  void send_pages(const std::vector<VisiblePage>& pages, Flight& flight) {
    if (pages.empty()) return;
    flight.staged_pages.fit(pages.size());
    if (pages.size() > flight.pages.size()) {
      flight.pages.fit(queue_, pages.size());
      // Or its zeros could land after the list.
      queue_.wait();
    }
    std::ranges::copy(pages, flight.staged_pages.data());
    check(cudaMemcpyAsync(flight.pages.data(), flight.staged_pages.data(), pages.size() * sizeof(VisiblePage),
                          cudaMemcpyHostToDevice, copy_stream_.get()),
          "sending a view");
    check(cudaEventRecord(flight.pages_arrived.get(), copy_stream_.get()), "sending a view");
    check(cudaStreamWaitEvent(stream(), flight.pages_arrived.get()), "sending a view");
  }

  void prepare_pass(const View& view, const Flight& flight) {
    const std::size_t records = view.pages.size() * kPageSize, tiles = tile_count(view.camera.size);
    pass_.size = view.camera.size;
    pass_.background = view.appearance.background;
    pass_.counters = counters_.data();
    pass_.splats = splats_.data();
    pass_.optimisers = optimisers_.data();
    pass_.pages = flight.pages.data();
    pass_.runs = fitted(runs_, view.pages.size());
    pass_.records = fitted(records_, records);
    pass_.candidate_ends = fitted(candidate_ends_, records);
    pass_.gradients = fitted(gradients_, training_ ? records : 0);
    pass_.segments = fitted(segments_, training_ ? segment_capacity(pass_.capacity, tiles) : 0);
    pass_.tile_counts = fitted(tile_counts_, tiles);
    pass_.tile_starts = fitted(tile_starts_, tiles);
    pass_.tile_lists = fitted(tile_lists_, tiles);
    pass_.colour = fitted(colour_, flight.pixels);
    pass_.alpha = fitted(alpha_, flight.pixels);
    pass_.depth = fitted(depth_, flight.pixels);
    pass_.colour_gradients = fitted(colour_gradients_, training_ ? flight.pixels : 0);
  }

  int ordinal_, multiprocessors_ = 0;
  bool training_;
  Queue queue_;
  Stream copy_stream_ = make_stream();

  DeviceArray<SplatRows> splats_;
  DeviceArray<OptimiserRows> optimisers_;
  std::vector<DeviceArray<Rgba8>> photos_;
  DeviceArray<Slot> surveyed_slots_;
  PinnedArray<SurveyRows> survey_;
  DeviceArray<PagePlan> plans_;

  std::array<Flight, kMaxPassesInFlight> flights_;
  PinnedArray<PassCounters> reports_;
  std::uint64_t submitted_ = 0, retired_ = 0;
  const View* view_ = nullptr;
  Pass pass_{};

  // What pass_ points to.
  DeviceArray<PassCounters> counters_;
  DeviceArray<PageRun> runs_;
  DeviceArray<Record> records_;
  DeviceArray<std::uint32_t> candidate_ends_, sorted_records_, tile_counts_, tile_starts_;
  DeviceArray<RecordGradient> gradients_;
  DeviceArray<Candidate> candidates_;
  DeviceArray<std::uint64_t> keys_;
  DeviceArray<Segment> segments_;
  DeviceArray<TileList> tile_lists_;
  DeviceArray<Vec3f> colour_, colour_gradients_;
  DeviceArray<float> alpha_, depth_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Device& device, Purpose purpose) {
  const CurrentDevice current(device.ordinal);
  return std::make_unique<CudaBackend>(device.ordinal, purpose);
}

}  // namespace msp::cuda
