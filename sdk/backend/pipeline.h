#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backend/page_cache.h"
#include "backend/pass.h"

namespace msp {

// Runs a back end's stages in order, several passes ahead of the device, and replays those that it drops.
// A view that is past the capacity is halved until its windows are not, and each of those is a pass, with its
// own update.
class Pipeline {
 public:
  Pipeline(Backend& backend, PageCache& cache, const Capacity& capacity, PassListener listener = {})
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

  struct Pass {
    Work work;
    View view;
  };

  Pass& pass(std::uint64_t number) { return passes_[number % capacity_.passes_in_flight]; }
  void draw(TrainingStep step, Shows shows, const Frame& frame);
  std::size_t depth() const;
  void work_until(std::size_t passes_in_flight);
  void launch_next();
  void split_next();
  void halve_next(const Halves& halves);
  void submit(const Pass& pass);
  bool retire_oldest();

  Backend& backend_;
  PageCache& cache_;
  Capacity capacity_;
  PassListener listener_;
  std::vector<Work> waiting_;  // The next is last.
  std::array<Pass, kMaxPassesInFlight> passes_;
  PassCount count_;
  std::optional<std::uint64_t> passes_since_overflow_;  // Of the capacity for hits.
  std::vector<SeenRegion> seen_;                        // By the next.
  float loss_ = 0;
  std::uint64_t split_views_ = 0;
};

}  // namespace msp
