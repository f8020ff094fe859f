#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>

#include "backend/page_cache.h"

namespace msp {

struct TrainingStep {
  Camera camera;
  Appearance appearance;
  std::shared_ptr<const Image> photo;  // Of the camera's size.
  // loss = (1 - share) * L1 + share * (1 - SSIM), with SSIM's window reading zeros beyond the image.
  float ssim_share = 0;
  UpdateRates rates;
  std::shared_ptr<const DepthMap> depths;  // If any were measured. At most kMaxDepthSide a side.
  std::optional<Retouch> retouch;
  bool finds_camera_gradient = false;
  // Its number in the run. Below Capacity::device_photos, a number and a size stand for one photo.
  std::uint32_t view = 0;
  std::vector<Sighting> actors;  // No two of one body.
  // A lidar's step has these in place of a photo, sorted by column and at most one in a pixel. It fits either
  // ranges or echoes.
  std::shared_ptr<const std::vector<LidarRay>> rays;
  Shows shows = Shows::colours;
};

// Runs a back end's stages in order, several passes ahead of the device, and replays those that it drops.
// A view that is past the capacity is halved until its windows are not, and each of those is a pass, with its
// own update.
class Pipeline {
 public:
  // Hears of each training pass as it is retired.
  using Listener = std::function<void(const TrainingStep&, const PassResult&)>;

  Pipeline(Backend& backend, PageCache& cache, const Capacity& capacity, Listener listener = {})
      : backend_(backend), cache_(cache), capacity_(capacity), listener_(std::move(listener)) {}

  // Waits only until there is room for the next. With room for one pass, that is until it has finished.
  void train(const TrainingStep& step);
  // Waits for every step.
  void drain();
  // Drains, then renders.
  void render(const Camera& camera, const Appearance& appearance, const Frame& frame);

  // The mean loss over the pixels of the latest photo's pass that has finished.
  float loss() const { return loss_; }
  // With the cache's own figures.
  Traffic traffic() const;

 private:
  struct Work {
    TrainingStep step;
    Window window;
    const Frame* frame = nullptr;  // If it is to be rendered, with no photo.
  };
  enum class Cut : bool { upright, level };

  struct Pass {
    Work work;
    View view;
  };

  Pass& pass(std::uint64_t number) { return passes_[number % capacity_.passes_in_flight]; }
  void draw(TrainingStep step, Shows shows, const Frame& frame);
  void describe(const Work& work, View& view) const;
  void work_until(std::size_t passes_in_flight);
  void launch_next();
  void split_next();
  void halve_next(Cut cut);
  void submit(const Pass& pass);
  bool retire_oldest();

  Backend& backend_;
  PageCache& cache_;
  Capacity capacity_;
  Listener listener_;
  std::vector<Work> waiting_;  // The next is last.
  std::array<Pass, kMaxPassesInFlight> passes_;
  PassCount count_;
  std::vector<SeenRegion> seen_;  // By the next.
  float loss_ = 0;
  std::uint64_t split_views_ = 0;
};

}  // namespace msp
