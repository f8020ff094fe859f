#pragma once

#include <map>

#include "render/renderer.h"
#include "simulate/props.h"

namespace msp::simulate {

// A renderer of a rebuilt drive and of the obstacles that are asked for. It keeps them from one variant to
// the next.
class Studio {
 public:
  // The scene and the monitor must outlive it.
  Studio(Device device, const SceneSource& scene, const Monitor& monitor)
      : device_(std::move(device)), scene_(scene), monitor_(monitor) {}

  // Gives a plan's obstacles their sizes, and lifts their tracks to the middles of their boxes.
  void place_obstacles(Plan& plan);

  // As in Sighting.
  std::uint32_t body_of(const Role& role);
  // Only splats that are further than `near_plane` and the scene's own are drawn.
  void render(const Camera& camera, const Frame& frame, double detail_pixels, double near_plane = 0);

 private:
  struct Kept {
    Prop prop;
    std::uint32_t body = 0;  // 0 until the renderer has it.
  };

  Renderer& renderer();
  Kept& kept(const Look& look);
  void drop_unused(const Plan& plan);
  double ground_below(const Vec3d& point);

  Device device_;
  const SceneSource& scene_;
  const Monitor& monitor_;
  std::map<std::filesystem::path, std::shared_ptr<const SceneSource>> files_;
  std::map<Look, Kept> props_;
  std::optional<Renderer> renderer_;
};

}  // namespace msp::simulate
