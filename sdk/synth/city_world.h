#pragma once

#include "synth/city_plan.h"

namespace msp::synth {

// Streets, buildings and parks on a square of ground at y = 0, against black.
class CityWorld final : public World {
 public:
  // `pixel_angle` is the width of a pixel in radians, which decides where anti-aliasing is needed.
  CityWorld(std::uint64_t seed, int blocks_across, double pixel_angle);

  int edge_samples() const override { return 3; }
  Lighting lighting() const override;
  std::optional<Surface> first_surface(const Ray& ray) const override;
  std::optional<Surface> surface_on(std::uint32_t smooth_patch, const Ray& ray) const override;
  bool blocks(const Ray& ray) const override { return grid_.blocks(ray); }

 private:
  std::optional<Surface> ground(const Ray& ray) const;
  Surface solid_surface(const Ray& ray, const Hit& hit, std::uint32_t index) const;
  bool resolves_texture(const Ray& ray, const Hit& hit) const;

  int blocks_across_;
  double pixel_angle_;
  std::uint32_t ground_salt_;
  CityPlan plan_;  // Its solids have moved to the grid.
  SolidGrid grid_;
};

}  // namespace msp::synth
