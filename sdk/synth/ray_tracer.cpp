#include "synth/ray_tracer.h"

#include <tbb/parallel_for.h>

#include <algorithm>

namespace msp::synth {
namespace {

// Rays leave from this far above a surface, so as not to hit it again.
constexpr double kClearance = 1e-6;

Vec3d direction_through(const Pinhole& lens, double u, double v) {
  return {(u - lens.cx) / lens.fx, (v - lens.cy) / lens.fy, 1};
}

Colour ambient(const Lighting& lighting, const Vec3d& direction) {
  return mix(lighting.below, lighting.above, 0.5 + 0.5 * dot(direction, kUp));
}

// Sunlight with shadows and a highlight, ambient light, and one mirror bounce.
Colour light_along(const World& world, const Lighting& lighting, const Ray& ray, bool is_reflection) {
  const std::optional<Surface> surface = world.first_surface(ray);
  if (!surface) return is_reflection ? ambient(lighting, ray.direction) : lighting.backdrop;
  const auto& [position, normal, material, openness] = *surface;
  const Vec3d above = position + normal * kClearance;

  Colour light = material.diffuse * ambient(lighting, normal) * openness;
  const double facing_sun = dot(normal, lighting.to_sun);
  if (facing_sun > 0 && !world.blocks({above, lighting.to_sun})) {
    double glint = max(dot(normal, normalised(lighting.to_sun - ray.direction)), 0.0);
    for (int squarings = 0; squarings < 6; ++squarings) glint *= glint;
    const Colour reflected = material.diffuse + Colour{1, 1, 1} * (material.highlight * glint);
    light = light + reflected * lighting.sun * facing_sun;
  }
  if (max_element(material.mirror) == 0) return light;
  const Ray bounce{above, ray.direction - normal * (2 * dot(ray.direction, normal))};
  return light + material.mirror * (is_reflection ? ambient(lighting, bounce.direction)
                                                  : light_along(world, lighting, bounce, true));
}

// From 0 to 255: highlights roll off, and the gamma is 2.
Vec3d exposed(const Colour& light) {
  const auto level = [](double x) { return 255 * sqrt(x / sqrt(1 + x * x)); };
  return {level(light.x), level(light.y), level(light.z)};
}

Rgba8 rounded(const Vec3d& levels) {
  return {std::uint8_t(std::lrint(levels.x)), std::uint8_t(std::lrint(levels.y)),
          std::uint8_t(std::lrint(levels.z))};
}

// Whether a pixel differs enough from a neighbour for one ray not to stand for all of it.
bool is_on_edge(const Image& image, std::size_t x, std::size_t y) {
  constexpr int kContrast = 14;
  const std::size_t width = image.width, i = y * width + x;
  const auto differs = [&](std::size_t other) {
    const Rgba8 a = image.pixels[i], b = image.pixels[other];
    return std::max({std::abs(a.r - b.r), std::abs(a.g - b.g), std::abs(a.b - b.b)}) > kContrast;
  };
  return (x > 0 && differs(i - 1)) || (x + 1 < width && differs(i + 1)) || (y > 0 && differs(i - width)) ||
         (y + 1 < image.height && differs(i + width));
}

}  // namespace

Ray ray_through(const Camera& camera, double u, double v) {
  const Vec3d local =
      std::visit([&](const auto& lens) { return direction_through(lens, u, v); }, camera.lens);
  return {camera.pose.position, normalised(local * camera.pose.rotation)};
}

Rgba8 trace_ray(const World& world, const Ray& ray) {
  return rounded(exposed(light_along(world, world.lighting(), ray, false)));
}

Image trace_photo(const World& world, const Camera& camera) {
  // A lattice with one sample in each fifth of the pixel's width and of its height.
  constexpr int kEdgeSamples = 5, kLatticeStep = 2;
  const Lighting lighting = world.lighting();
  const auto sample = [&](double u, double v) {
    return exposed(light_along(world, lighting, ray_through(camera, u, v), false));
  };
  const std::uint32_t width = camera.size.width, height = camera.size.height;
  const auto for_each_pixel = [&](const auto& visit) {
    tbb::parallel_for(0U, height, [&](std::uint32_t y) {
      for (std::uint32_t x = 0; x < width; ++x) visit(x, y, std::size_t(y) * width + x);
    });
  };

  Image centres{width, height, std::vector<Rgba8>(std::size_t(width) * height)};
  for_each_pixel([&](std::uint32_t x, std::uint32_t y, std::size_t i) {
    centres.pixels[i] = rounded(sample(x + 0.5, y + 0.5));
  });
  Image photo = centres;
  for_each_pixel([&](std::uint32_t x, std::uint32_t y, std::size_t i) {
    if (!is_on_edge(centres, x, y)) return;
    Vec3d sum;
    for (int s = 0; s < kEdgeSamples; ++s) {
      sum = sum + sample(x + (s + 0.5) / kEdgeSamples,
                         y + ((s * kLatticeStep + 3) % kEdgeSamples + 0.5) / kEdgeSamples);
    }
    photo.pixels[i] = rounded(sum * (1.0 / kEdgeSamples));
  });
  return photo;
}

}  // namespace msp::synth
