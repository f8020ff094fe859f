// Contact shadows, relighting and weather, as a function of a pixel's colour, depth and direction. They work
// in linear light. docs/simulation.md says which are physical.
#pragma once

#include <cstddef>

#include "math/lens.h"
#include "math/precipitation.h"

namespace msp {

// What is further away than this, in metres, is sky.
inline constexpr float kSkyDistance = 500;
// The sky is seen through a layer of weather that is this many metres deep.
inline constexpr float kWeatherDepth = 1000;

MSP_HD float linear_of(float srgb) {
  return srgb <= 0.04045F ? srgb / 12.92F : exp2(2.4F * log2((srgb + 0.055F) / 1.055F));
}
MSP_HD float srgb_of(float linear) {
  return linear <= 0.0031308F ? linear * 12.92F : 1.055F * exp2(log2(linear) / 2.4F) - 0.055F;
}
MSP_HD Vec3f linear_of(const Vec3f& c) { return {linear_of(c.x), linear_of(c.y), linear_of(c.z)}; }
MSP_HD Vec3f srgb_of(const Vec3f& c) { return {srgb_of(c.x), srgb_of(c.y), srgb_of(c.z)}; }

// Factors on the light that was recorded.
struct Relighting {
  bool is_on = false;
  Vec3f sun;  // The way to it.
  Vec3f direct, ambient, sky;

  MSP_HD Vec3f on_surface(const Vec3f& normal) const {
    return ambient + direct * max(dot(normal, sun), 0.0F);
  }
  MSP_HD Vec3f on_sky(const Vec3f& direction) const {
    return sky + direct * (2 * exp(12 * (dot(direction, sun) - 1)));
  }
};

// The share of the light that a box leaves to a point of the ground.
MSP_HD float light_past(const NearBox& box, const Vec3f& point, float time) {
  const Vec3f own = box.within(point, time);
  const float height = own.z + box.half.z;
  const float x = max(abs(own.x) - box.half.x + box.rounding, 0.0F);
  const float y = max(abs(own.y) - box.half.y + box.rounding, 0.0F);
  const float softness = min(box.half.z + 0.1F, 0.7F);
  const float is_near = eased(sqrt(x * x + y * y) - box.rounding, softness, -0.3F * softness);
  return 1 - box.shadow * is_near * eased(height, 0.25F, 0.08F) * eased(height, -1.0F, -0.3F);
}

// A pass's depths, and where its window lies in the image.
struct DepthWindow {
  const float *mean = nullptr, *median = nullptr;
  std::ptrdiff_t stride = 0;
  Window window;

  MSP_HD float mean_at(int x, int y) const { return mean[y * stride + x]; }
  // The mean is the smoother, but at an edge it lies between two surfaces.
  MSP_HD float at(int x, int y) const {
    const float sharp = median[y * stride + x], smooth = mean_at(x, y);
    return abs(smooth - sharp) < 0.1F * sharp ? smooth : sharp;
  }
};

struct PixelEffects {
  // Rays are interpolated between the corners of this many cells each way, so any lens will do.
  static constexpr int kCells = 32;

  Readout readout;
  float cells_per_column = 0, cells_per_row = 0;
  float pixel = 0;           // Its angle.
  bool is_parallel = false;  // If so the corners hold the origins of rays, and not their directions.
  Relighting light;
  float extinction = 0;  // For each metre.
  Vec3f airlight, particle_light;
  Precipitation rain, snow;
  // The back end sets these.
  const Vec3f* corners = nullptr;  // In the camera's frame, in rows.
  NearBoxes shadows;

  MSP_HD Vec3f point_at(const DepthWindow& depths, int x, int y, float depth) const {
    const float across = (float(x + depths.window.left) + 0.5F) * cells_per_column;
    const float down = (float(y + depths.window.top) + 0.5F) * cells_per_row;
    const float s = across - std::floor(across), t = down - std::floor(down);
    const Vec3f *upper = corners + int(down) * (kCells + 1) + int(across), *lower = upper + kCells + 1;
    const Vec3f ray = (upper[0] * (1 - s) + upper[1] * s) * (1 - t) + (lower[0] * (1 - s) + lower[1] * s) * t;
    return is_parallel ? Vec3f{ray.x, ray.y, depth} : ray * depth;
  }

  // Along the surface. A side counts for less as its depth differs more, and `otherwise` is what is left if
  // both lie past an edge. Nothing here switches, or the outlines of splats would show.
  MSP_HD Vec3f tangent(const DepthWindow& depths, int x, int y, int dx, int dy,
                       const Vec3f& otherwise) const {
    const float depth = depths.mean_at(x, y);
    const Vec3f own = point_at(depths, x, y, depth);
    Vec3f sum = otherwise * (1e-4F * depth);
    for (int side = -1; side <= 1; side += 2) {
      const int u = x + side * dx, v = y + side * dy;
      if (u < 0 || v < 0 || u >= int(depths.window.size.width) || v >= int(depths.window.size.height))
        continue;
      const float other = depths.mean_at(u, v), weight = eased(abs(other - depth), 0.3F * depth, 0);
      sum = sum + (point_at(depths, u, v, other) - own) * (float(side) * weight);
    }
    return sum;
  }

  MSP_HD Vec3f normal_at(const DepthWindow& depths, int x, int y) const {
    // In radians. Depth is level across each splat, so the step must span several.
    constexpr float kStep = 0.02F;
    const int step = int(clamp(kStep / pixel, 1.0F, 64.0F));
    // A thin post is taken to face the camera, and a thin band to be level.
    const Vec3f normal =
        cross(tangent(depths, x, y, 0, step, {0, 0, -1}), tangent(depths, x, y, step, 0, {1, 0, 0}));
    return dot(normal, normal) > 1e-20F ? normalised(normal) * readout.rotation : Vec3f{0, 0, 1};
  }

  MSP_HD bool changes_colours() const { return light.is_on || extinction > 0 || shadows.count > 0; }

  // Both colours are sRGB. The pixel is one of the window.
  MSP_HD Vec3f applied(const Vec3f& colour, const DepthWindow& depths, int x, int y) const {
    const float depth = depths.at(x, y);
    const float time =
        readout.time_at(float(x + depths.window.left) + 0.5F, float(y + depths.window.top) + 0.5F);
    const Vec3f point = readout.along_world(point_at(depths, x, y, depth > 0 ? depth : 1), time);
    const Vec3f direction = is_parallel ? readout.rotation.z : normalised(point);
    float distance = is_parallel ? depth : length(point);
    const bool is_sky = depth == 0 || distance > kSkyDistance;
    if (is_sky) distance = kWeatherDepth / max(direction.z, 0.05F);

    float lit = 1;
    for (std::uint32_t box = 0; box < shadows.count && !is_sky; ++box)
      lit = min(lit, light_past(shadows.boxes[box], point, time));
    if (lit == 1 && !light.is_on && extinction == 0) return colour;
    Vec3f seen = linear_of(colour) * lit;
    if (light.is_on)
      seen = seen * (is_sky ? light.on_sky(direction) : light.on_surface(normal_at(depths, x, y)));
    seen = airlight + (seen - airlight) * exp(-extinction * distance);
    const float clear =
        (1 - rain.cover(direction, distance, pixel)) * (1 - snow.cover(direction, distance, pixel));
    return srgb_of(particle_light + (seen - particle_light) * clear);
  }
};

MSP_HD std::uint8_t level_of(float channel) {
  return std::uint8_t(std::rint(255 * clamp(channel, 0.0F, 1.0F)));
}

}  // namespace msp
