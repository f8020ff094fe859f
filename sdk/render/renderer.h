#pragma once

#include <memory>

#include "backend/pipeline.h"

namespace msp {

// Holds a scene within the device's budgets, and draws it.
class Renderer {
 public:
  Renderer(const Device& device, const SceneSource& scene, const Monitor& monitor)
      : capacity_(
            plan_capacity(device, {.splats = scene.summary().splats, .tiles = tile_count(kLargeFrame)})),
        backend_(make_backend(device, capacity_)),
        cache_(*backend_, capacity_, device.budgets.spill_folder, regions_of(scene, WithOptimiser::no),
               monitor),
        pipeline_(*backend_, cache_, capacity_) {}

  void render(const Camera& camera, const Appearance& appearance, const Frame& frame) {
    pipeline_.render(camera, appearance, frame);
  }

 private:
  // A larger one is drawn in windows.
  static constexpr ImageSize kLargeFrame{3840, 2160};

  Capacity capacity_;
  std::unique_ptr<Backend> backend_;
  PageCache cache_;
  Pipeline pipeline_;
};

}  // namespace msp
