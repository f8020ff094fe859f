#include "render/subject.h"

#include "core/error.h"
#include "scene/in_order.h"
#include "scene/quantile.h"

namespace msp {
namespace {

struct Sample {
  Vec3d position;
  float log_scale = 0, opacity = 0;
};

std::vector<Sample> sample_splats(const SceneSource& scene, const Monitor& monitor) {
  constexpr std::uint64_t kSamples = 500'000;
  const std::uint64_t stride = 1 + scene.summary().splats / kSamples;
  std::vector<Sample> samples;
  process_in_order(
      scene.summary().tiles, "measuring the scene", monitor,
      [&](std::uint64_t tile) {
        std::vector<Sample> own;
        std::uint64_t index = tile;
        for (const Page& page : scene.read_tile(tile, WithOptimiser::no)) {
          for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
            if (index++ % stride != 0) continue;
            const Splat splat = page.splat(lane);
            own.push_back({splat.position, max_element(splat.log_scale), splat.opacity});
          }
        }
        return own;
      },
      [&](const std::vector<Sample>& own) { samples.insert(samples.end(), own.begin(), own.end()); });
  return samples;
}

// That of the smaller splats, since a sky's are large and may be many.
Vec3d find_middle(const std::vector<Sample>& samples) {
  const double small = quantile_of(samples, 0.3, [](const Sample& sample) { return sample.log_scale; });
  std::vector<Vec3d> points;
  for (const Sample& sample : samples) {
    if (sample.log_scale <= small) points.push_back(sample.position);
  }
  return quantile_of(points, 0.5);
}

// The least ball whose outer three quarters, by radius, hold under a twentieth as much as the rest.
double find_radius(std::vector<double> distances) {
  constexpr double kGap = 4;
  std::ranges::sort(distances);
  for (std::size_t inner = distances.size() / 5;; ++inner) {
    const std::size_t outer = inner + inner / 20 + 1;
    if (outer >= distances.size() || (inner > 0 && distances[outer] > kGap * distances[inner]))
      return kGap * distances[inner];
  }
}

// Goes up from the bulk for as long as there is something to stand on, so a tower counts and a floater does
// not.
double find_top(const std::vector<Vec3d>& points, double width) {
  std::vector<double> heights(points.size());
  std::ranges::transform(points, heights.begin(), &Vec3d::z);
  std::ranges::sort(heights);
  const std::size_t crowd = 3 + heights.size() / 50'000;
  const double gap = 0.05 * width;
  std::size_t top = heights.size() * 9 / 10;
  while (top + crowd < heights.size() && heights[top + crowd] - heights[top] <= gap) ++top;
  return *std::prev(std::ranges::upper_bound(heights, heights[top] + gap));
}

}  // namespace

Subject find_subject(const SceneSource& scene, const Monitor& monitor) {
  constexpr float kFaint = -2;  // As a logit.
  std::vector<Sample> samples = sample_splats(scene, monitor);
  if (samples.empty()) fail(Status::unsupported, "the scene has no splats to draw");
  const double faint =
      std::min<double>(kFaint, quantile_of(samples, 0.5, [](const Sample& one) { return one.opacity; }));
  std::erase_if(samples, [&](const Sample& sample) { return sample.opacity < faint; });

  Subject subject{find_middle(samples)};
  const auto distance = [&](const Sample& sample) { return length(sample.position - subject.middle); };
  std::vector<double> distances(samples.size());
  std::ranges::transform(samples, distances.begin(), distance);
  subject.radius = find_radius(std::move(distances));
  std::erase_if(samples, [&](const Sample& sample) { return distance(sample) > subject.radius; });
  subject.sigma = std::exp(quantile_of(samples, 0.5, [](const Sample& sample) { return sample.log_scale; }));
  subject.radius += subject.sigma;
  for (const Sample& sample : samples) subject.points.push_back(sample.position);
  return subject;
}

Box box_without_strays(std::vector<Vec3d> points) {
  constexpr double kOutskirts = 0.05, kReach = 0.3;
  const Vec3d low = quantile_of(points, kOutskirts), high = quantile_of(points, 1 - kOutskirts);
  const double width = std::max(high.x - low.x, high.y - low.y), reach = kReach * width;
  std::erase_if(points, [&](const Vec3d& p) {
    return p.x < low.x - reach || p.x > high.x + reach || p.y < low.y - reach || p.y > high.y + reach;
  });
  const double top = find_top(points, std::max(width, high.z - low.z));
  Box box;
  for (const Vec3d& point : points) {
    if (point.z <= top && point.z >= low.z - reach) box.include(point);
  }
  return box;
}

}  // namespace msp
