#pragma once

#include <memory>

#include "backend/pipeline.h"
#include "render/tile_stream.h"

namespace msp {

// Draws a scene within the device's budgets, reading only the tiles that its views need. Actors are read at
// the start.
class Renderer {
 public:
  // The scene must outlive it. `more_splats` is room for what add_body() will be given.
  Renderer(const Device& device, const SceneSource& scene, std::uint64_t more_splats = 0);

  // Loads all of a scene, and returns the body that a Sighting of it has.
  std::uint32_t add_body(const SceneSource& scene);

  // By default it waits for the finest level.
  StreamReport render(const Camera& camera, const Appearance& appearance, Frame frame,
                      const StreamOptions& options = {}, const Monitor& monitor = {});
  Traffic traffic() const { return pipeline_.traffic(); }

 private:
  std::shared_ptr<const RebuiltDrive> drive_;
  std::uint32_t bodies_ = 0;
  Capacity capacity_;
  std::unique_ptr<Backend> backend_;
  PageCache cache_;
  Pipeline pipeline_;
  TileStream stream_;
};

}  // namespace msp
