#include "synth/survey.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "synth/world.h"

namespace msp::synth {
namespace {

constexpr double kAltitude = 400, kMargin = 300, kLineSpacing = 200;  // Metres.

struct Shot {
  Vec3d target;
  double heading = 0;
};

}  // namespace

std::vector<Camera> survey_cameras(double side_metres, std::uint32_t views, ImageSize size, Random& random) {
  const double reach = side_metres / 2 - min(kMargin, 0.375 * side_metres);
  std::vector<Shot> shots(views);
  for (Shot& shot : shots) {
    shot = {{random.between(-reach, reach), 0, random.between(-reach, reach)},
            random.between(0, 2 * std::numbers::pi)};
  }
  std::ranges::stable_sort(shots, {}, [&](const Shot& shot) {
    const auto line = std::int64_t((shot.target.z + reach) / kLineSpacing);
    return std::pair(line, line % 2 == 0 ? shot.target.x : -shot.target.x);
  });

  const double focal_length = 2300.0 * size.width / 1920;
  const Lens lens{focal_length, focal_length, size.width / 2.0, size.height / 2.0};
  std::vector<Camera> cameras;
  cameras.reserve(views);
  for (const auto& [target, heading] : shots) {
    const Vec3d eye = target + (kUp - Vec3d{std::cos(heading), 0, std::sin(heading)}) * kAltitude;
    cameras.push_back({size, lens, Pose::look_at(eye, target, kUp)});
  }
  return cameras;
}

std::uint32_t survey_view_count(double side_metres) {
  const double share = side_metres * side_metres / (5000.0 * 5000.0);
  return std::uint32_t(clamp(std::round(2048 * share), 8.0, double(UINT32_MAX)));
}

}  // namespace msp::synth
