#include "train/lidar_score.h"

#include <numeric>

#include "scene/in_order.h"

namespace msp {
namespace {

class Tally {
 public:
  void add(const LidarRay& ray, float range, const Echo& echo) {
    ++rays_;
    right_ += std::uint64_t((range > 0 && echo.drop < 0.5F) == (ray.range > 0));
    if (ray.range == 0) return;
    ++errors_[range > 0 ? std::size_t(std::min(abs(range - ray.range) / kBin, kBins - 1.0)) : kBins - 1];
    const float intensity = std::min(echo.strength / std::max(1 - echo.drop, 1e-3F), 1.0F);
    squares_ += std::pow(intensity - ray.intensity, 2);
  }

  LidarScore score(std::uint64_t sweeps) {
    std::partial_sum(errors_.begin(), errors_.end(), errors_.begin());
    const std::uint64_t returns = errors_.back();
    if (returns == 0) return {};
    const auto bins = std::ranges::lower_bound(errors_, (returns + 1) / 2) - errors_.begin() + 1;
    return {sweeps, returns, kBin * double(bins), std::sqrt(squares_ / double(returns)),
            double(right_) / double(rays_)};
  }

 private:
  static constexpr double kBin = 1e-4;
  static constexpr std::size_t kBins = 100'000;
  std::vector<std::uint64_t> errors_ = std::vector<std::uint64_t>(kBins);
  std::uint64_t rays_ = 0, right_ = 0;
  double squares_ = 0;
};

}  // namespace

LidarScore score_sweeps(Renderer& renderer, Appearance appearance, const Capture& capture,
                        std::uint32_t holdout, const Monitor& monitor) {
  std::vector<const Sweep*> sweeps;
  for (const Sweep& sweep : capture.sweeps) {
    if (is_frame_held_out(sweep.frame, holdout)) sweeps.push_back(&sweep);
  }
  if (sweeps.empty()) return {};
  const Drive& drive = capture.drive.value();
  Tally tally;
  process_in_order(
      sweeps.size(), "scoring sweeps", monitor,
      [&](std::uint64_t index) {
        return std::pair(sweeps[index], rays_of(sweeps[index]->read(), drive.lidars[sweeps[index]->lidar]));
      },
      [&](const auto& read) {
        const auto& [sweep, rays] = read;
        if (rays.empty()) return;
        const Lidar& lidar = drive.lidars[sweep->lidar];
        const Camera camera = camera_of(*sweep, lidar);
        appearance.near_plane = float(lidar.least_range);
        std::vector<float> ranges(rays.size());
        std::vector<Echo> echoes(rays.size());
        renderer.render(camera, appearance, {.rays = rays, .ranges = ranges.data(), .echoes = echoes.data()});
        for (std::size_t ray = 0; ray < rays.size(); ++ray) tally.add(rays[ray], ranges[ray], echoes[ray]);
      });
  return tally.score(sweeps.size());
}

}  // namespace msp
