#include "synth/object.h"

#include <algorithm>
#include <numbers>
#include <vector>

#include "synth/photograph.h"
#include "synth/still_life.h"

namespace msp {
namespace {

constexpr std::size_t kPointRays = 16000;

}  // namespace

std::vector<Camera> cameras_around(const ObjectOptions& options, synth::Random& random) {
  constexpr double kGoldenAngle = 2 * std::numbers::pi / (std::numbers::phi * std::numbers::phi);
  constexpr double kLowest = 0.12, kHighest = 0.9;  // Sines of the angle above the table.
  const auto [width, height] = options.size;
  const double focal_length = std::min(1.15 * width, 1.53 * height);
  const Vec3d target = synth::kUp * 0.2;

  std::vector<Camera> cameras;
  for (std::uint32_t view = 0; view < options.views; ++view) {
    const double rise = synth::mix(kLowest, kHighest, (view + 0.5) / options.views);
    const Vec3d level{std::cos(view * kGoldenAngle), 0, std::sin(view * kGoldenAngle)};
    const Vec3d direction = level * sqrt(1 - rise * rise) + synth::kUp * rise;
    const Vec3d eye = target + direction * (synth::StillLife::kTableRadius * random.between(2.45, 2.85));
    cameras.push_back({options.size, Lens{focal_length, focal_length, width / 2.0, height / 2.0},
                       Pose::look_at(eye, target, synth::kUp)});
  }
  return cameras;
}

void synthesise_object(const std::filesystem::path& folder, const ObjectOptions& options,
                       const Monitor& monitor) {
  synth::check_views(options.views, options.size);
  synth::Random random(options.seed);
  const synth::StillLife world(random);
  synth::photograph(world, cameras_around(options, random), synth::kPng, kPointRays, random, folder, monitor);
}

}  // namespace msp
