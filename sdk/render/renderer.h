#pragma once

#include <memory>

#include "backend/pipeline.h"

namespace msp {

// Holds a scene on a device, and draws it.
class Renderer {
 public:
  Renderer(const Device& device, const SceneSource& scene, const Monitor& monitor)
      : backend_(make_backend(device, Purpose::rendering)),
        cache_(*backend_, scene, WithOptimiser::no, monitor),
        pipeline_(*backend_, cache_) {}

  void render(const Camera& camera, const Appearance& appearance, const Frame& frame) {
    pipeline_.render(camera, appearance, frame);
  }

 private:
  std::unique_ptr<Backend> backend_;
  PageCache cache_;
  Pipeline pipeline_;
};

}  // namespace msp
