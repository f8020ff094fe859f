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

struct Sample {
  Colour light;
  std::uint32_t smooth_patch = 0;  // The surface's, with its shade and its sunlight told apart.
};

Colour highlight(const Lighting& lighting, const Ray& ray, const Surface& surface) {
  if (surface.material.highlight == 0) return {};
  double glint = max(dot(surface.normal, normalised(lighting.to_sun - ray.direction)), 0.0);
  for (int squarings = 0; squarings < 6; ++squarings) glint *= glint;
  return Colour{1, 1, 1} * (surface.material.highlight * glint);
}

// Sunlight with shadows and a highlight, ambient light, and one mirror bounce.
Sample sample_along(const World& world, const Lighting& lighting, const Ray& ray, bool is_reflection) {
  const std::optional<Surface> surface = world.first_surface(ray);
  if (!surface) return {is_reflection ? ambient(lighting, ray.direction) : lighting.backdrop};
  const auto& [position, normal, material, openness, smooth_patch] = *surface;
  const Vec3d above = position + normal * kClearance;

  const double facing_sun = dot(normal, lighting.to_sun);
  const bool is_sunlit = facing_sun > 0 && !world.blocks({above, lighting.to_sun});
  Colour light = material.diffuse * ambient(lighting, normal) * openness;
  if (is_sunlit)
    light = light + (material.diffuse + highlight(lighting, ray, *surface)) * lighting.sun * facing_sun;
  if (max_element(material.mirror) == 0) return {light, is_sunlit ? smooth_patch : -smooth_patch};
  const Ray bounce{above, ray.direction - normal * (2 * dot(ray.direction, normal))};
  return {light + material.mirror * (is_reflection ? ambient(lighting, bounce.direction)
                                                   : sample_along(world, lighting, bounce, true).light)};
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
bool is_on_edge(const Image& image, const std::vector<std::uint32_t>& smooth_patches, std::size_t x,
                std::size_t y) {
  constexpr int kContrast = 14;
  const std::size_t width = image.width, i = y * width + x;
  const auto differs = [&](std::size_t other) {
    if (smooth_patches[i] != 0 && smooth_patches[i] == smooth_patches[other]) return false;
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
  return rounded(exposed(sample_along(world, world.lighting(), ray, false).light));
}

Image trace_photo(const World& world, const Camera& camera) {
  const Lighting lighting = world.lighting();
  const std::uint32_t width = camera.size.width, height = camera.size.height;

  Image centres{width, height, std::vector<Rgba8>(std::size_t(width) * height)};
  std::vector<std::uint32_t> smooth_patches(centres.pixels.size());
  tbb::parallel_for(0U, height, [&](std::uint32_t y) {
    // A loop for each stage, so that the divisions and roots of neighbouring pixels overlap.
    std::vector<Ray> rays(width);
    std::vector<Sample> samples(width);
    for (std::uint32_t x = 0; x < width; ++x) rays[x] = ray_through(camera, x + 0.5, y + 0.5);
    for (std::uint32_t x = 0; x < width; ++x) samples[x] = sample_along(world, lighting, rays[x], false);
    for (std::size_t x = 0, i = std::size_t(y) * width; x < width; ++x, ++i) {
      centres.pixels[i] = rounded(exposed(samples[x].light));
      smooth_patches[i] = samples[x].smooth_patch;
    }
  });

  // A lattice with one sample in each of `count` strips of the pixel's width, and of its height.
  const int count = world.edge_samples();
  const auto mean_over_pixel = [&](std::uint32_t x, std::uint32_t y) {
    Vec3d sum;
    for (int s = 0; s < count; ++s) {
      const Ray ray = ray_through(camera, x + (s + 0.5) / count, y + ((2 * s + 3) % count + 0.5) / count);
      sum = sum + exposed(sample_along(world, lighting, ray, false).light);
    }
    return rounded(sum * (1.0 / count));
  };
  Image photo = centres;
  tbb::parallel_for(0U, height, [&](std::uint32_t y) {
    for (std::uint32_t x = 0; x < width; ++x) {
      if (is_on_edge(centres, smooth_patches, x, y))
        photo.pixels[std::size_t(y) * width + x] = mean_over_pixel(x, y);
    }
  });
  return photo;
}

}  // namespace msp::synth
