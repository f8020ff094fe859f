#include "backend/cuda/cuda_backend.h"

#include <tbb/parallel_for.h>

#include "backend/cuda/kernels.h"
#include "backend/cuda/page_mover.h"

namespace msp::cuda {
namespace {

constexpr std::size_t kFirstHitCapacity = std::size_t{1} << 18;
constexpr std::size_t kTilePixels = std::size_t{kTileSide} * kTileSide;
// Fewer pixels than this are copied sooner than another thread wakes.
constexpr std::size_t kPixelsPerCopyTask = std::size_t{1} << 17;

// A list that the host fills for a pass, and its copy on the device.
template <class T>
struct Upload {
  PinnedArray<T> staged;
  DeviceArray<T> arrived;
};

// What one pass in flight has to itself.
struct Flight {
  Upload<VisiblePage> pages;
  Upload<Rgba8> photo;
  Event uploaded = make_event();
  Interval kernels;
  std::size_t pixels = 0;
};

// Every stage only enqueues. Buffers grow, and so wait, only when a view is larger than any before it.
class CudaBackend final : public Backend {
 public:
  CudaBackend(int ordinal, const Capacity& capacity)
      : ordinal_(ordinal),
        limits_(capacity.pass),
        page_bytes_(page_bytes(capacity.purpose)),
        flights_(capacity.passes_in_flight) {
    check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, ordinal),
          "querying the GPU");
    counters_.fit(queue_, 1, 1);
    reports_.fit(flights_.size());
    fit_hits(kFirstHitCapacity);
  }

  // Kernels may still be using memory that is about to go.
  ~CudaBackend() override { cudaStreamSynchronize(stream()); }

  std::byte* allocate(Tier tier, std::size_t bytes) override {
    const CurrentDevice current(ordinal_);
    if (tier == Tier::host) return mover_.pin_host_memory(bytes);
    return static_cast<std::byte*>(page_memory_.emplace_back(allocate_device(queue_, bytes)).get());
  }

  void move_pages(Tier to, std::span<const PageCopy> copies) override {
    const CurrentDevice current(ordinal_);
    mover_.start(to, copies, stream());
  }

  std::uint64_t finished_moves() override { return mover_.finished(); }
  void await_moves() override { mover_.await(); }

  void read_page(const PageCopy& copy) const override {
    const CurrentDevice current(ordinal_);
    check(cudaMemcpyAsync(copy.to, copy.from, page_bytes_, cudaMemcpyDeviceToHost, cudaStreamPerThread),
          "reading a page");
    check(cudaStreamSynchronize(cudaStreamPerThread), "reading a page");
  }

  void measure(Traffic& traffic) const override {
    traffic.peak_device_bytes = driver_bytes_ + queue_.peak_bytes;
    traffic.kernel_seconds = kernel_seconds_;
    traffic.paging_in_seconds = mover_.seconds(Tier::device);
    traffic.paging_out_seconds = mover_.seconds(Tier::host);
  }

  void project(const View& view) override {
    const CurrentDevice current(ordinal_);
    view_ = &view;
    Flight& flight = next_flight();
    flight.pixels = std::size_t{view.window.size.width} * view.window.size.height;
    send_view(view, flight);
    prepare_pass(view, flight);
    flight.kernels.begin(stream());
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

  void compare(float ssim_share) override {
    const CurrentDevice current(ordinal_);
    launch_compare(pass_, next_flight().photo.arrived.data(), ssim_share, stream());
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
    launch_report(pass_, reports_.data() + submitted_ % flights_.size(), stream());
    check(cudaGetLastError(), "launching kernels");
    next_flight().kernels.end(stream());
    ++submitted_;
  }

  PassResult retire() override {
    const CurrentDevice current(ordinal_);
    const std::size_t place = retired_ % flights_.size();
    const Flight& flight = flights_[place];
    check(cudaEventSynchronize(flight.kernels.end_event()), "running kernels");
    const PassCounters report = reports_.data()[place];
    if (report.overflowed == 0) {
      ++retired_;
      kernel_seconds_ += flight.kernels.seconds();
      return {.loss = report.loss / float(flight.pixels)};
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
    queue_.wait();
  }

 private:
  cudaStream_t stream() const { return queue_.stream.get(); }
  Flight& next_flight() { return flights_[submitted_ % flights_.size()]; }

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
    pass_.sorted_records = fitted(sorted_records_, hits, hits);
    pass_.capacity = std::uint32_t(hits);
  }

  void read_plane(float* to, const float* from, std::size_t channels) const {
    if (to == nullptr) return;
    const std::size_t pixel = channels * sizeof(float), row = pass_.size.width * pixel;
    check(cudaMemcpy2DAsync(to + channels * view_->row_start(0), view_->camera.size.width * pixel, from, row,
                            row, pass_.size.height, cudaMemcpyDeviceToHost, stream()),
          "reading a frame");
  }

  // Calls fill(room for `count`).
  template <class T, class Fill>
  void send(Upload<T>& upload, std::size_t count, std::size_t limit, const Fill& fill) {
    if (count == 0) return;
    upload.staged.fit(count);
    upload.arrived.fit(queue_, count, limit);
    fill(upload.staged.data());
    check(cudaMemcpyAsync(upload.arrived.data(), upload.staged.data(), count * sizeof(T),
                          cudaMemcpyHostToDevice, view_stream_.get()),
          "sending a view");
  }

  // On its own stream, so that it travels while earlier passes run.
  void send_view(const View& view, Flight& flight) {
    send(flight.pages, view.pages.size(), limits_.pages,
         [&](VisiblePage* to) { std::ranges::copy(view.pages, to); });
    send(flight.photo, view.photo != nullptr ? flight.pixels : 0, limits_.tiles * kTilePixels,
         [&](Rgba8* to) {
           const std::size_t width = view.window.size.width;
           tbb::parallel_for(
               tbb::blocked_range<std::size_t>(0, view.window.size.height, 1 + kPixelsPerCopyTask / width),
               [&](const tbb::blocked_range<std::size_t>& rows) {
                 for (std::size_t y = rows.begin(); y < rows.end(); ++y) {
                   std::copy_n(&view.photo->pixels[view.row_start(y)], width, to + y * width);
                 }
               });
         });
    check(cudaEventRecord(flight.uploaded.get(), view_stream_.get()), "sending a view");
    check(cudaStreamWaitEvent(stream(), flight.uploaded.get()), "sending a view");
  }

  void prepare_pass(const View& view, const Flight& flight) {
    const std::size_t records = view.pages.size() * kPageSize, most_records = limits_.pages * kPageSize;
    const std::size_t tiles = tile_count(view.window.size), most_pixels = limits_.tiles * kTilePixels;
    pass_.size = view.window.size;
    pass_.background = view.appearance.background;
    pass_.counters = counters_.data();
    pass_.pages = flight.pages.arrived.data();
    pass_.runs = fitted(runs_, view.pages.size(), limits_.pages);
    pass_.records = fitted(records_, records, most_records);
    pass_.candidate_ends = fitted(candidate_ends_, records, most_records);
    pass_.tile_counts = fitted(tile_counts_, tiles, limits_.tiles);
    pass_.tile_starts = fitted(tile_starts_, tiles, limits_.tiles);
    pass_.tile_lists = fitted(tile_lists_, tiles, limits_.tiles);
    pass_.colour = fitted(colour_, flight.pixels, most_pixels);
    if (view.photo == nullptr) {
      pass_.alpha = fitted(alpha_, flight.pixels, most_pixels);
      pass_.depth = fitted(depth_, flight.pixels, most_pixels);
      return;
    }
    pass_.gradients = fitted(gradients_, records, most_records);
    pass_.segments = fitted(segments_, segment_capacity(pass_.capacity, tiles), 0);
    pass_.colour_gradients = fitted(colour_gradients_, flight.pixels, most_pixels);
  }

  int ordinal_, multiprocessors_ = 0;
  PassLimits limits_;
  std::size_t page_bytes_;
  std::uint64_t driver_bytes_ = memory_state().driver_bytes;
  Queue queue_;
  Stream view_stream_ = make_stream();
  std::vector<DeviceMemory> page_memory_;
  PageMover mover_{page_bytes_};

  std::vector<Flight> flights_;
  PinnedArray<PassCounters> reports_;
  std::uint64_t submitted_ = 0, retired_ = 0;
  double kernel_seconds_ = 0;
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

PassCosts pass_costs(Purpose purpose, std::size_t passes_in_flight) {
  // Each array is rounded up to the driver's pages.
  constexpr std::uint64_t kRounding = std::uint64_t{48} << 20;
  PassCosts costs{.fixed = kDriverBytes + kRounding,
                  .per_tile = 2 * sizeof(std::uint32_t) + sizeof(TileList) +
                              kTilePixels * (sizeof(Vec3f) + 2 * sizeof(float)),
                  .per_page = passes_in_flight * sizeof(VisiblePage) + sizeof(PageRun) +
                              kPageSize * (sizeof(Record) + sizeof(std::uint32_t)),
                  .per_hit = sizeof(Candidate) + sizeof(std::uint64_t) + sizeof(std::uint32_t)};
  if (purpose == Purpose::training) {
    costs.per_tile +=
        kPatchesPerTile * sizeof(Segment) + kTilePixels * (sizeof(Vec3f) + passes_in_flight * sizeof(Rgba8));
    costs.per_page += kPageSize * sizeof(RecordGradient);
    costs.per_hit += kPatchesPerTile * sizeof(Segment) / kSegmentLength + 1;
  }
  return costs;
}

std::unique_ptr<Backend> make_backend(const Device& device, const Capacity& capacity) {
  const CurrentDevice current(device.ordinal);
  return std::make_unique<CudaBackend>(device.ordinal, capacity);
}

}  // namespace msp::cuda
