#pragma once

#include <memory>

#include "backend/pipeline.h"
#include "render/tile_stream.h"

namespace msp {

// Draws a scene within the device's budgets, reading only the tiles that its views need.
class Renderer {
 public:
  // The scene must outlive it.
  Renderer(const Device& device, const SceneSource& scene)
      : capacity_(
            plan_capacity(device, {.splats = all_splats(scene.summary()), .tiles = tile_count(kLargeFrame)})),
        backend_(make_backend(device, capacity_)),
        cache_(*backend_, capacity_, device.budgets.spill_folder, {}, {}),
        pipeline_(*backend_, cache_, capacity_),
        stream_(scene, cache_, capacity_) {}

  // By default it waits for the finest level.
  StreamReport render(const Camera& camera, const Appearance& appearance, Frame frame,
                      const StreamOptions& options = {}, const Monitor& monitor = {}) {
    const Viewpoint viewpoint(camera, frame.area.value_or(Window{camera.size}), appearance.near_plane);
    const StreamReport report = stream_.prepare(viewpoint, options, monitor);
    frame.uses_grain = options.detail_pixels > 0;
    pipeline_.render(camera, appearance, frame);
    return report;
  }
  Traffic traffic() const { return pipeline_.traffic(); }

 private:
  // A larger one is drawn in windows.
  static constexpr ImageSize kLargeFrame{3840, 2160};

  static std::uint64_t all_splats(const SceneSummary& scene) {
    return scene.splats + (scene.levels > 1 ? scene.splats / 3 : 0);
  }

  Capacity capacity_;
  std::unique_ptr<Backend> backend_;
  PageCache cache_;
  Pipeline pipeline_;
  TileStream stream_;
};

}  // namespace msp
