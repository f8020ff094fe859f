#include "synth/ray_tracer.h"

#include <algorithm>
#include <span>

#include "core/error.h"
#include "core/parallel.h"

namespace msp::synth {
namespace {

// Rays leave from this far above a surface, so as not to hit it again.
constexpr double kClearance = 1e-6;

Colour ambient(const Lighting& lighting, const Vec3d& direction) {
  return mix(lighting.below, lighting.above, 0.5 + 0.5 * dot(direction, kUp));
}

// The part of a smooth patch that is in the sun, or the part that is not.
struct Stretch {
  std::int32_t id = 0;  // The patch's, negated in the shade.

  std::uint32_t smooth_patch() const { return std::abs(id); }
  bool is_sunlit() const { return id > 0; }
  bool continues(Stretch other) const { return id != 0 && id == other.id; }
};

struct Sample {
  Colour light;
  Stretch stretch;
};

Colour highlight(const Lighting& lighting, const Ray& ray, const Surface& surface) {
  if (surface.material.highlight == 0) return {};
  double glint = max(dot(surface.normal, normalised(lighting.to_sun - ray.direction)), 0.0);
  for (int squarings = 0; squarings < 6; ++squarings) glint *= glint;
  return Colour{1, 1, 1} * (surface.material.highlight * glint);
}

// All but the mirror's part.
MSP_HD Colour matt_light(const Lighting& lighting, const Ray& ray, const Surface& surface, bool is_sunlit) {
  const Colour& diffuse = surface.material.diffuse;
  const Colour light = diffuse * ambient(lighting, surface.normal) * surface.openness;
  if (!is_sunlit) return light;
  return light +
         (diffuse + highlight(lighting, ray, surface)) * lighting.sun * dot(surface.normal, lighting.to_sun);
}

// Sunlight with shadows and a highlight, ambient light, and one mirror bounce.
Sample sample_along(const World& world, const Lighting& lighting, const Ray& ray, bool is_reflection) {
  const std::optional<Surface> surface = world.first_surface(ray);
  if (!surface) return {is_reflection ? ambient(lighting, ray.direction) : world.sky(ray.direction)};
  const auto& [position, normal, material, openness, smooth_patch] = *surface;
  const Vec3d above = position + normal * kClearance;

  const bool is_sunlit = dot(normal, lighting.to_sun) > 0 && !world.blocks({above, lighting.to_sun});
  const Colour light = matt_light(lighting, ray, *surface, is_sunlit);
  if (max_element(material.mirror) == 0)
    return {light, {std::int32_t(is_sunlit ? smooth_patch : -smooth_patch)}};
  const Ray bounce{above, ray.direction - normal * (2 * dot(ray.direction, normal))};
  return {light + material.mirror * (is_reflection ? ambient(lighting, bounce.direction)
                                                   : sample_along(world, lighting, bounce, true).light)};
}

Sample sample_within(const World& world, const Lighting& lighting, const Ray& ray, Stretch stretch) {
  const std::optional<Surface> surface = world.surface_on(stretch.smooth_patch(), ray);
  if (!surface) return {world.sky(ray.direction)};
  return {matt_light(lighting, ray, *surface, stretch.is_sunlit()), stretch};
}

// Rays between two that meet the same stretch are taken to meet it too, which spares the searches for the
// surface and for its shadow. What is narrower than kStride rays may be missed in front of a smooth patch.
void sample_row(const World& world, const Lighting& lighting, std::span<const Ray> rays,
                std::span<Sample> samples) {
  constexpr std::size_t kStride = 4;
  for (std::size_t x = 0; x < rays.size(); x += kStride)
    samples[x] = sample_along(world, lighting, rays[x], false);
  for (std::size_t left = 0; left < rays.size(); left += kStride) {
    const std::size_t right = std::min(left + kStride, rays.size());
    const Stretch stretch = samples[left].stretch;
    const bool is_unbroken = right < rays.size() && stretch.continues(samples[right].stretch);
    for (std::size_t x = left + 1; x < right; ++x) {
      samples[x] = is_unbroken ? sample_within(world, lighting, rays[x], stretch)
                               : sample_along(world, lighting, rays[x], false);
    }
  }
}

// From 0 to 255: highlights roll off, and the gamma is 2.
MSP_HD Vec3f exposed(const Vec3f& light) {
  const auto level = [](float x) { return 255 * sqrt(x / sqrt(1 + x * x)); };
  return {level(light.x), level(light.y), level(light.z)};
}

// In two loops, so that the second vectorises.
std::vector<Vec3f> exposed(std::span<const Sample> samples) {
  std::vector<Vec3f> levels(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) levels[i] = cast<float>(samples[i].light);
  for (Vec3f& level : levels) level = exposed(level);
  return levels;
}

Rgba8 rounded(const Vec3f& levels) {
  return {std::uint8_t(std::lrint(levels.x)), std::uint8_t(std::lrint(levels.y)),
          std::uint8_t(std::lrint(levels.z))};
}

// Whether a pixel differs enough from a neighbour for one ray not to stand for all of it.
bool is_on_edge(const Image& image, const std::vector<Stretch>& stretches, std::size_t x, std::size_t y) {
  constexpr int kContrast = 14;
  const std::size_t width = image.width, i = y * width + x;
  const auto differs = [&](std::size_t other) {
    if (stretches[i].continues(stretches[other])) return false;
    const Rgba8 a = image.pixels[i], b = image.pixels[other];
    return std::max({std::abs(a.r - b.r), std::abs(a.g - b.g), std::abs(a.b - b.b)}) > kContrast;
  };
  return (x > 0 && differs(i - 1)) || (x + 1 < width && differs(i + 1)) || (y > 0 && differs(i - width)) ||
         (y + 1 < image.height && differs(i + width));
}

// 1 if the photo changes more along the diagonal that runs down to the right than along the other, or else
// -1.
int gradient_slope(const Image& image, std::size_t x, std::size_t y) {
  const std::size_t width = image.width, i = y * width + x;
  const auto at = [&](std::size_t index) {
    const Rgba8 pixel = image.pixels[index];
    return Vec3<int>{pixel.r, pixel.g, pixel.b};
  };
  const Vec3<int> across = at(x + 1 < width ? i + 1 : i) - at(x > 0 ? i - 1 : i);
  const Vec3<int> down = at(y + 1 < image.height ? i + width : i) - at(y > 0 ? i - width : i);
  return dot(across, down) >= 0 ? 1 : -1;
}

}  // namespace

Ray CameraRays::through(double u, double v) const {
  const std::optional<PixelRay> ray = optics_.ray(u, v);
  if (!ray) fail(Status::argument, "the lens forms no image at ({}, {})", u, v);
  return {camera_.point_at(*ray, 0), normalised(ray->direction * camera_.pose.rotation)};
}

Rgba8 trace_ray(const World& world, const Ray& ray) {
  return rounded(exposed(cast<float>(sample_along(world, world.lighting(), ray, false).light)));
}

Image trace_photo(const World& world, const Camera& camera) {
  const Lighting lighting = world.lighting();
  const CameraRays camera_rays(camera);
  const std::uint32_t width = camera.size.width, height = camera.size.height;

  Image centres{width, height, std::vector<Rgba8>(std::size_t(width) * height)};
  std::vector<Stretch> stretches(centres.pixels.size());
  for_each_index("tracing pixels", height, [&](std::uint32_t y) {
    // A loop for each stage, so that the divisions and roots of neighbouring pixels overlap.
    std::vector<Ray> rays(width);
    std::vector<Sample> samples(width);
    for (std::uint32_t x = 0; x < width; ++x) rays[x] = camera_rays.through(x + 0.5, y + 0.5);
    sample_row(world, lighting, rays, samples);
    const std::vector<Vec3f> levels = exposed(samples);
    for (std::size_t x = 0, i = std::size_t(y) * width; x < width; ++x, ++i) {
      centres.pixels[i] = rounded(levels[x]);
      stretches[i] = samples[x].stretch;
    }
  });

  const int count = world.edge_samples();
  Image photo = centres;
  for_each_index("tracing edges", height, [&](std::uint32_t y) {
    std::vector<std::uint32_t> columns;
    std::vector<Ray> rays;
    for (std::uint32_t x = 0; x < width; ++x) {
      if (!is_on_edge(centres, stretches, x, y)) continue;
      columns.push_back(x);
      // With the centre, a lattice with one sample in each of `count` strips of the pixel's width, and of its
      // height. Three make a diagonal, which is turned to cross the edge.
      const int slope = gradient_slope(centres, x, y);
      for (int step = 1; step <= count / 2; ++step) {
        const int strips_down = (count / 2 + (count - 2) * step) % count - count / 2;
        const double right = double(step) / count, down = double(slope * strips_down) / count;
        rays.push_back(camera_rays.through(x + 0.5 + right, y + 0.5 + down));
        rays.push_back(camera_rays.through(x + 0.5 - right, y + 0.5 - down));
      }
    }
    std::vector<Sample> samples(rays.size());
    for (std::size_t i = 0; i < rays.size(); ++i) samples[i] = sample_along(world, lighting, rays[i], false);
    const std::vector<Vec3f> levels = exposed(samples);
    auto next = levels.begin();
    for (const std::uint32_t x : columns) {
      Rgba8& pixel = photo.pixels[std::size_t(y) * width + x];
      Vec3f sum = cast<float>(Vec3<int>{pixel.r, pixel.g, pixel.b});
      for (int s = 1; s < count; ++s) sum = sum + *next++;
      pixel = rounded(sum * (1 / float(count)));
    }
  });
  return photo;
}

}  // namespace msp::synth
