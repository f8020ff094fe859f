#include "synth/timed_rays.h"

#include <algorithm>

#include "core/parallel.h"

namespace msp::synth {
namespace {

// A car strays from a straight line by microns in this time.
constexpr double kLongestStep = 0.005;

// The most that a pixel differs from a neighbour, in levels.
int contrast_at(const Image& image, std::size_t x, std::size_t y) {
  const std::size_t width = image.width, i = y * width + x;
  const auto from = [&](bool exists, std::size_t other) {
    const Rgba8 a = image.pixels[i], b = image.pixels[exists ? other : i];
    return std::max({std::abs(a.r - b.r), std::abs(a.g - b.g), std::abs(a.b - b.b)});
  };
  return std::max({from(x > 0, i - 1), from(x + 1 < width, i + 1), from(y > 0, i - width),
                   from(y + 1 < image.height, i + width)});
}

// A lattice with one sample in each of so many strips of the pixel's width, of its height and of its
// exposure.
template <int Count, class Sample>
Rgba8 mean_over_pixel(double u, double v, const Sample& sample) {
  Vec3<int> sum{Count / 2, Count / 2, Count / 2};
  for (int index = 0; index < Count; ++index) {
    const auto share = [&](int stride) { return ((index * stride + Count / 2) % Count + 0.5) / Count - 0.5; };
    const Rgba8 colour = sample(u + share(2), v + share(4), share(1));
    sum = sum + Vec3<int>{colour.r, colour.g, colour.b};
  }
  return {std::uint8_t(sum.x / Count), std::uint8_t(sum.y / Count), std::uint8_t(sum.z / Count)};
}

}  // namespace

PoseTable::PoseTable(double from, double to, const std::function<Rigid(double time)>& pose_at) : from_(from) {
  const double span = max(to - from, kLongestStep), steps = std::ceil(span / kLongestStep);
  steps_per_second_ = steps / span;
  for (int step = 0; step <= steps; ++step) poses_.push_back(pose_at(from + step / steps_per_second_));
}

Rigid PoseTable::at(double time) const {
  const double steps = (time - from_) * steps_per_second_;
  const int step = std::clamp(int(steps), 0, int(poses_.size()) - 2);
  const Rigid &a = poses_[step], &b = poses_[step + 1];
  const double share = steps - step;
  return {{mix(a.rotation.x, b.rotation.x, share), mix(a.rotation.y, b.rotation.y, share),
           mix(a.rotation.z, b.rotation.z, share)},
          mix(a.position, b.position, share)};
}

TimedRays::TimedRays(const Camera& camera)
    : camera_(camera),
      optics_(camera.optics()),
      poses_(-camera.shutter.duration() / 2, camera.shutter.duration() / 2,
             [&](double later) { return advanced(camera.pose.rigid(), camera.velocity, later); }) {}

std::optional<TimedRay> TimedRays::through(double u, double v, double lateness) const {
  const std::optional<PixelRay> own = optics_.ray(u, v);
  if (!own) return std::nullopt;
  const auto& [across, down, exposure] = camera_.shutter;
  const double later =
      across * (u / camera_.size.width - 0.5) + down * (v / camera_.size.height - 0.5) + exposure * lateness;
  const Rigid pose = poses_.at(later);
  const Vec3d direction = pose.rotation * own->direction;
  const double depth_per_metre = 1 / length(direction);
  return TimedRay{{pose(own->origin), direction * depth_per_metre}, camera_.time + later, depth_per_metre};
}

Image trace_timed_photo(const Camera& camera, const std::function<Rgba8(const TimedRay&)>& colour_along) {
  const TimedRays rays(camera);
  const auto sample = [&](double u, double v, double lateness) {
    const std::optional<TimedRay> ray = rays.through(u, v, lateness);
    return ray ? colour_along(*ray) : Rgba8{};
  };
  const std::uint32_t width = camera.size.width, height = camera.size.height;

  // Neighbours take turns to look early and late, so that they differ wherever an edge sweeps over them.
  constexpr double kLateness = 0.4;
  Image glance{width, height, std::vector<Rgba8>(std::size_t{width} * height)};
  for_each_index("tracing pixels", height, [&](std::uint32_t y) {
    for (std::uint32_t x = 0; x < width; ++x)
      glance.pixels[std::size_t{y} * width + x] =
          sample(x + 0.5, y + 0.5, (x + y) % 2 == 0 ? kLateness : -kLateness);
  });

  constexpr int kFaintEdge = 10, kStrongEdge = 36;
  Image photo = glance;
  for_each_index("tracing edges", height, [&](std::uint32_t y) {
    for (std::uint32_t x = 0; x < width; ++x) {
      const int contrast = contrast_at(glance, x, y);
      if (contrast <= kFaintEdge) continue;
      photo.pixels[std::size_t{y} * width + x] = contrast <= kStrongEdge
                                                     ? mean_over_pixel<3>(x + 0.5, y + 0.5, sample)
                                                     : mean_over_pixel<9>(x + 0.5, y + 0.5, sample);
    }
  });
  return photo;
}

}  // namespace msp::synth
