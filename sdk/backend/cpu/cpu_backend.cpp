#include "backend/cpu/cpu_backend.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <numeric>
#include <queue>

#include "backend/cpu/binner.h"
#include "math/ssim.h"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace msp::cpu {
namespace {

// Adam's moments decay through the denormals, which many x86 processors handle a hundred times slower.
class FlushDenormals {
#ifdef __x86_64__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

template <class Body>
void for_each_index(std::size_t count, const Body& body) {
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count),
                    [&](const tbb::blocked_range<std::size_t>& range) {
                      [[maybe_unused]] const FlushDenormals flush;
                      for (std::size_t index = range.begin(); index < range.end(); ++index) body(index);
                    });
}

// Each stage has finished when it returns. Every sum is taken in a fixed order, so results repeat exactly.
class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(Purpose purpose) : training_(purpose == Purpose::training) {}

  void reserve(std::uint32_t count) override {
    splats_.resize(count);
    if (training_) optimisers_.resize(count);
  }

  void write_page(Slot slot, const Page& page) override {
    splats_[slot] = *page.splats;
    if (training_) optimisers_[slot] = page.optimiser ? *page.optimiser : OptimiserRows{};
  }

  void read_page(Slot slot, Page& page) override {
    *page.splats = splats_[slot];
    if (page.optimiser) *page.optimiser = optimisers_[slot];
  }

  std::span<const SurveyRows> survey(std::span<const Slot> slots) override {
    survey_.resize(slots.size());
    for_each_index(slots.size(), [&](std::size_t index) {
      for (std::uint32_t lane = 0; lane < kPageSize; ++lane) {
        survey_splat(splats_[slots[index]], optimisers_[slots[index]], lane, survey_[index]);
      }
    });
    return survey_;
  }

  void rebuild(std::span<const PagePlan> plans, const SplitShape& split) override {
    for_each_index(plans.size(), [&](std::size_t index) {
      rebuild_splats<kPageSize>(plans[index], 0, split, splats_.data(), optimisers_.data());
    });
  }

  PhotoId add_photo(Image photo) override {
    photos_.push_back(std::move(photo));
    return PhotoId(photos_.size() - 1);
  }

  std::uint64_t peak_device_bytes() const override { return 0; }

  void project(const View& view) override {
    view_ = &view;
    planes_.size = view.camera.size;
    planes_.background = view.appearance.background;
    loss_ = 0;
    records_.resize(view.pages.size() * kPageSize);
    for_each_index(view.pages.size(), [&](std::size_t index) {
      project_page(view, view.pages[index], splats_[view.pages[index].slot], &records_[index * kPageSize]);
    });
  }

  void bin() override { binner_.bin(records_, planes_.size); }

  void blend(Purpose purpose) override {
    resize(planes_.colour);
    if (purpose == Purpose::rendering) {
      planes_.alpha.resize(planes_.size);
      planes_.depth.resize(planes_.size);
    }
    for_each_index(binner_.tile_count(),
                   [&](std::size_t index) { blend_tile(binner_.tile(index, records_), purpose, planes_); });
  }

  void compare(PhotoId photo, float ssim_share) override {
    const ImageSize size = planes_.size;
    resize(planes_.target);
    resize(planes_.gradient);
    for (ColourPlanes& slopes : planes_.slopes) resize(slopes);
    row_losses_.resize(size.height);
    for_each_index(size.height, [&](std::size_t y) { unpack_row(photos_[photo], int(y)); });
    for_each_index(size.height, [&](std::size_t y) {
      row_losses_[y] = compare_row(int(y), ssim_share, planes_, scratch());
    });
    for_each_index(size.height,
                   [&](std::size_t y) { compare_row_backward(int(y), ssim_share, planes_, scratch()); });
    loss_ = float(std::accumulate(row_losses_.begin(), row_losses_.end(), 0.0) / size.width / size.height);
  }

  void blend_backward() override {
    if (hit_gradients_.size() < binner_.hit_count()) hit_gradients_.resize(binner_.hit_count());
    for_each_index(binner_.tile_count(), [&](std::size_t index) {
      blend_tile_backward(binner_.tile(index, records_), planes_, hit_gradients_.data());
    });
  }

  void update(const UpdateRates& rates) override {
    for_each_index(view_->pages.size(), [&](std::size_t index) {
      const VisiblePage& page = view_->pages[index];
      update_page(*view_, page, &records_[index * kPageSize], hit_gradients_.data(), rates,
                  splats_[page.slot], optimisers_[page.slot]);
    });
  }

  void submit() override { losses_.push(loss_); }

  std::optional<float> retire() override {
    const float loss = losses_.front();
    losses_.pop();
    return loss;
  }

  void read_frame(const Frame& frame) override {
    const std::size_t width = planes_.size.width;
    for_each_index(planes_.size.height, [&](std::size_t y) {
      if (frame.alpha != nullptr) std::copy_n(planes_.alpha.row(int(y)), width, frame.alpha + y * width);
      if (frame.depth != nullptr) std::copy_n(planes_.depth.row(int(y)), width, frame.depth + y * width);
      if (frame.colour == nullptr) return;
      for (std::size_t channel = 0; channel < 3; ++channel) {
        const float* row = planes_.colour[channel].row(int(y));
        for (std::size_t x = 0; x < width; ++x) frame.colour[3 * (y * width + x) + channel] = row[x];
      }
    });
  }

 private:
  void resize(ColourPlanes& planes) const {
    for (Plane& plane : planes) plane.resize(planes_.size);
  }

  Plane& scratch() {
    Plane& rows = scratch_.local();
    rows.resize({planes_.size.width, std::tuple_size_v<WindowMeans<float>>});
    return rows;
  }

  void unpack_row(const Image& photo, int y) {
    const Rgba8* pixels = &photo.pixels[std::size_t(y) * photo.width];
    const Vec3f background = planes_.background;
    float *red = planes_.target[0].row(y), *green = planes_.target[1].row(y),
          *blue = planes_.target[2].row(y);
    for (std::uint32_t x = 0; x < photo.width; ++x) {
      const Rgba8 pixel = pixels[x];
      red[x] = photo_channel(pixel.r, pixel.a, background.x);
      green[x] = photo_channel(pixel.g, pixel.a, background.y);
      blue[x] = photo_channel(pixel.b, pixel.a, background.z);
    }
  }

  bool training_;
  std::vector<SplatRows> splats_;
  std::vector<OptimiserRows> optimisers_;
  std::vector<SurveyRows> survey_;
  std::vector<Image> photos_;

  const View* view_ = nullptr;
  std::vector<Record> records_;
  Binner binner_;
  Planes planes_;
  tbb::enumerable_thread_specific<Plane> scratch_;
  std::vector<float> row_losses_;
  std::vector<SplatGradient<float>> hit_gradients_;
  float loss_ = 0;
  std::queue<float> losses_;  // Of the passes that have not been retired.
};

}  // namespace

Device describe_device() {
  return {.kind = DeviceKind::cpu,
          .id = "cpu",
          .description =
              fmt::format("{} threads, {}", tbb::this_task_arena::max_concurrency(), instruction_set()),
          .memory_bytes = std::uint64_t(sysconf(_SC_PHYS_PAGES)) * std::uint64_t(sysconf(_SC_PAGESIZE))};
}

std::unique_ptr<Backend> make_backend(Purpose purpose) { return std::make_unique<CpuBackend>(purpose); }

}  // namespace msp::cpu
