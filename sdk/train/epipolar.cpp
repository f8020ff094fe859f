#include "train/epipolar.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace msp {
namespace {

constexpr int kRadius = Patch::kRadius, kArea = Patch::kSide * Patch::kSide;
constexpr float kLeastContrast = 1.5F;  // The standard deviation of a patch's levels.
constexpr float kLeastLikeness = 0.7F;
constexpr double kStep = 1.4;  // Pixels.
// The depths that are searched, as multiples of the distance between the cameras.
constexpr double kNearest = 0.7, kFurthest = 1000;
constexpr double kMostSlack = 0.25;  // As a share of the depth.
// The most that a patch's area may grow or shrink from one photo to the other.
constexpr double kMostGrowth = 4;

// How much the levels about a pixel change in the direction where they change least. NaN if any is.
float cornerness(const float* centre, std::ptrdiff_t width) {
  float xx = 0, xy = 0, yy = 0;
  for (int y = 1 - kRadius; y < kRadius; ++y) {
    for (int x = 1 - kRadius; x < kRadius; ++x) {
      const float* pixel = centre + y * width + x;
      const float dx = pixel[1] - pixel[-1], dy = pixel[width] - pixel[-width];
      xx += dx * dx;
      xy += dx * dy;
      yy += dy * dy;
    }
  }
  return (xx * yy - xy * xy) / (xx + yy + 1);
}

// Where a patch lands: its centre, and the steps from one of its pixels to the next.
struct Landing {
  float u, v, u_across, v_across, u_down, v_down;

  // How many pixels it would have to move to lie wholly within an image.
  float overhang(ImageSize size) const {
    const float reach_u = kRadius * (std::abs(u_across) + std::abs(u_down)) + 0.6F;
    const float reach_v = kRadius * (std::abs(v_across) + std::abs(v_down)) + 0.6F;
    return std::max(
        {reach_u - u, u + reach_u - float(size.width), reach_v - v, v + reach_v - float(size.height)});
  }
};

// Zero-mean normalised cross-correlation, from -1 to 1. NaN over a transparent pixel.
float likeness(const Patch& patch, const GreyPhoto& photo, const Landing& at) {
  const int width = int(photo.camera.size.width);
  float sum = 0, squares = 0, product = 0;
  const float* own = patch.levels.data();
  for (int row = -kRadius; row <= kRadius; ++row) {
    float u = at.u - 0.5F + float(row) * at.u_down - kRadius * at.u_across;
    float v = at.v - 0.5F + float(row) * at.v_down - kRadius * at.v_across;
    for (int column = 0; column < Patch::kSide; ++column, u += at.u_across, v += at.v_across) {
      const int x = int(u), y = int(v);
      const float* pixel = photo.levels.data() + y * width + x;
      const float right = u - float(x), top = pixel[0] + (pixel[1] - pixel[0]) * right;
      const float bottom = pixel[width] + (pixel[width + 1] - pixel[width]) * right;
      const float level = top + (bottom - top) * (v - float(y));
      sum += level;
      squares += level * level;
      product += level * *own++;
    }
  }
  // The floor is what rounding to whole levels adds, and keeps a plain region unlike anything.
  return product / std::sqrt(std::abs(squares - sum * sum / kArea) + kArea / 12.0F);
}

}  // namespace

GreyPhoto::GreyPhoto(const Camera& of_image, const Image& image)
    : camera(of_image), optics(of_image.optics()), levels(image.pixels.size()) {
  // Shrinking leaves a rim of partly transparent pixels, which must not look like a dark edge.
  std::ranges::transform(image.pixels, levels.begin(), [](Rgba8 p) {
    return p.a < 128 ? NAN : float(p.r + 2 * p.g + p.b) * (255.0F / 4) / float(p.a);
  });
}

bool GreyPhoto::shows(const Vec3d& point) const {
  return optics.in_image(camera.pose.rotation * (point - camera.pose.position)).has_value();
}

std::optional<Patch> best_patch(const GreyPhoto& photo, const Image& image, const Window& window) {
  const int width = int(image.width), left = int(window.left), top = int(window.top);
  const int right = std::min(left + int(window.size.width), width - kRadius);
  const int bottom = std::min(top + int(window.size.height), int(image.height) - kRadius);
  int best = 0;
  float most = 0;
  for (int y = std::max(top, kRadius); y < bottom; y += 2) {
    for (int x = std::max(left, kRadius); x < right; x += 2) {
      const float score = cornerness(&photo.levels[y * width + x], width);
      if (score > most) std::tie(most, best) = std::pair(score, y * width + x);
    }
  }
  if (most == 0) return {};

  Patch patch;
  for (int i = 0; i < kArea; ++i) {
    patch.levels[i] = photo.levels[best + (i / Patch::kSide - kRadius) * width + i % Patch::kSide - kRadius];
  }
  const float mean = std::accumulate(patch.levels.begin(), patch.levels.end(), 0.0F) / kArea;
  for (float& level : patch.levels) level -= mean;
  const float norm =
      std::sqrt(std::inner_product(patch.levels.begin(), patch.levels.end(), patch.levels.begin(), 0.0F));
  if (!(norm >= kLeastContrast * Patch::kSide)) return {};
  for (float& level : patch.levels) level /= norm;

  const int column = best % width, row = best / width;
  const auto ray = photo.optics.ray(column + 0.5, row + 0.5),
             next = photo.optics.ray(column + 1.5, row + 0.5),
             below = photo.optics.ray(column + 0.5, row + 1.5);
  if (!ray || !next || !below) return {};
  const auto& [rotation, position] = photo.camera.pose;
  patch.ray = {position + ray->origin * rotation, ray->direction * rotation};
  patch.across = {(next->origin - ray->origin) * rotation, (next->direction - ray->direction) * rotation};
  patch.down = {(below->origin - ray->origin) * rotation, (below->direction - ray->direction) * rotation};
  patch.colour = image.pixels[best];
  return patch;
}

std::optional<DepthMatch> find_patch(const Patch& patch, const GreyPhoto& other, double nearest) {
  const Pose& pose = other.camera.pose;
  const auto turned = [&](const PixelRay& ray) {
    return PixelRay{pose.rotation * ray.origin, pose.rotation * ray.direction};
  };
  const PixelRay ray = turned({patch.ray.origin - pose.position, patch.ray.direction});
  const PixelRay across = turned(patch.across), down = turned(patch.down);
  const double baseline = length(ray.origin);

  // The last three steps, of which the middle one may be a peak.
  struct Step {
    DepthMatch sighting;
    float likeness = NAN;
  };
  std::array<Step, 3> steps, best;
  best[1].likeness = kLeastLikeness;
  for (double depth = std::max(nearest, kNearest * baseline); depth < kFurthest * baseline;) {
    const LensSample<double> at = other.optics.project(ray.origin + ray.direction * depth);
    const Vec3d x = across.origin + across.direction * depth, y = down.origin + down.direction * depth;
    const Landing landing{float(at.u),          float(at.v),          float(dot(at.du, x)),
                          float(dot(at.dv, x)), float(dot(at.du, y)), float(dot(at.dv, y))};
    const double growth = landing.u_across * landing.v_down - landing.u_down * landing.v_across;
    const double slack = 1 / length(Vec3d{dot(at.du, ray.direction), dot(at.dv, ray.direction), 0});
    const bool is_alike = at.depth > 0 && growth > 1 / kMostGrowth && growth < kMostGrowth;
    const double overhang = landing.overhang(other.camera.size);
    steps = {steps[1],
             steps[2],
             {{depth, slack}, is_alike && overhang < 0 ? likeness(patch, other, landing) : NAN}};
    if (steps[1].likeness > best[1].likeness && !(steps[2].likeness > steps[1].likeness)) best = steps;
    // The limits keep it moving, and not too far, wherever the lens's Jacobian is a poor guide.
    depth += is_alike ? clamp(slack * max(kStep, overhang), 1e-4 * depth, depth) : 0.05 * depth;
  }

  const auto& [before, peak, after] = best;
  // The top of a parabola through the three. At the edge of what can be seen, it is NaN.
  const double shift =
      0.5 * (after.likeness - before.likeness) / (2 * peak.likeness - before.likeness - after.likeness);
  if (!(std::abs(shift) <= 0.5 && peak.sighting.slack < kMostSlack * peak.sighting.depth)) return {};
  return DepthMatch{
      std::lerp(peak.sighting.depth, (shift > 0 ? after : before).sighting.depth, std::abs(shift)),
      peak.sighting.slack};
}

}  // namespace msp
