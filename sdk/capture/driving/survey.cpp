#include "capture/driving/survey.h"

#include <algorithm>
#include <cstring>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/file.h"
#include "scene/quantile.h"

namespace msp {
namespace {

constexpr double kTurn = 2 * std::numbers::pi, kDegree = kTurn / 360;
constexpr std::size_t kMostBeams = 1024, kAssumedBeams = 64;
// Metres. Nearer points are of the vehicle itself.
constexpr double kLeastRange = 2.5;

struct Sight {
  double azimuth = 0, elevation = 0, range = 0;
  std::int32_t beam = 0;
  std::size_t sweep = 0;
};

std::vector<Sight> sights_of(std::span<const Cloud> sweeps, const Vec3d& eye) {
  std::vector<Sight> sights;
  for (std::size_t sweep = 0; sweep < sweeps.size(); ++sweep) {
    for (const LidarPoint& point : sweeps[sweep]) {
      const Vec3d to = cast<double>(point.position) - eye;
      if (length(to) <= kLeastRange) continue;
      sights.push_back({std::atan2(to.y, to.x), std::atan2(to.z, std::sqrt(to.x * to.x + to.y * to.y)),
                        length(to), point.beam, sweep});
    }
  }
  return sights;
}

// All but the widest gap, unless that is narrow. The sights are sorted by azimuth.
void find_span(const std::vector<Sight>& sights, Lidar& lidar) {
  constexpr double kLeastGap = 10 * kDegree;
  double from = sights.front().azimuth, to = sights.back().azimuth;
  for (std::size_t i = 1; i < sights.size(); ++i) {
    if (sights[i - 1].azimuth + kTurn - sights[i].azimuth >= to - from) continue;
    from = sights[i].azimuth;
    to = sights[i - 1].azimuth + kTurn;
  }
  if (to - from > kTurn - kLeastGap) from = -(to = kTurn / 2);
  const double turns = std::round((from + to) / 2 / kTurn) * kTurn;
  lidar.least_azimuth = from - turns;
  lidar.most_azimuth = std::max(to, from + kDegree) - turns;
}

// The mean of the steps between neighbours, without those that skip a ray; 0 if there are none. The sights
// are sorted by azimuth.
double measured_step(const std::vector<Sight>& sights, std::size_t sweeps) {
  std::vector<double> last(sweeps * kMostBeams, HUGE_VAL), steps;
  for (const Sight& sight : sights) {
    const double before = std::exchange(last[sight.sweep * kMostBeams + sight.beam], sight.azimuth);
    if (sight.azimuth > before) steps.push_back(sight.azimuth - before);
  }
  if (steps.empty()) return 0;
  std::erase_if(steps, [most = 1.5 * quantile_of(steps, 0.5)](double step) { return step > most; });
  return std::reduce(steps.begin(), steps.end()) / double(steps.size());
}

// A beam with no points gets the elevation of the one before it.
std::vector<double> measured_elevations(const std::vector<Sight>& sights) {
  std::vector<std::vector<double>> beams(std::ranges::max(sights, {}, &Sight::beam).beam + 1);
  for (const Sight& sight : sights) beams[sight.beam].push_back(sight.elevation);
  double elevation =
      quantile_of(*std::ranges::find_if(beams, [](const auto& beam) { return !beam.empty(); }), 0.5);
  std::vector<double> elevations;
  for (const std::vector<double>& beam : beams) {
    if (!beam.empty()) elevation = quantile_of(beam, 0.5);
    elevations.push_back(elevation);
  }
  return elevations;
}

std::vector<double> assumed_elevations(const std::vector<Sight>& sights) {
  constexpr double kStrays = 1e-3;
  std::vector<double> all(sights.size()), elevations(kAssumedBeams);
  std::ranges::transform(sights, all.begin(), &Sight::elevation);
  std::ranges::sort(all, std::greater());
  for (std::size_t beam = 0; beam < kAssumedBeams; ++beam) {
    const double share = std::lerp(kStrays, 1 - kStrays, double(beam) / (kAssumedBeams - 1));
    elevations[beam] = all[std::size_t(share * double(all.size()))];
  }
  return elevations;
}

}  // namespace

std::vector<Cloud> sample_sweeps(std::size_t count, const std::function<Cloud(std::size_t)>& read) {
  constexpr std::size_t kSweeps = 5;
  std::vector<Cloud> sweeps(std::min(count, kSweeps));
  for (std::size_t i = 0; i < sweeps.size(); ++i) sweeps[i] = read((2 * i + 1) * count / (2 * sweeps.size()));
  return sweeps;
}

Lidar surveyed(Lidar lidar, std::span<const Cloud> sweeps) {
  constexpr double kLeastStep = kTurn / 16000, kMostRange = 2000, kRangeMargin = 1.05, kReturningShare = 0.5;
  std::vector<Sight> sights = sights_of(sweeps, lidar.eye);
  if (sights.empty()) fail(Status::corrupt, "its sweeps have no points beyond {} m", kLeastRange);
  std::ranges::sort(sights, {}, &Sight::azimuth);
  find_span(sights, lidar);
  const bool knows_beams =
      std::ranges::all_of(sights, [](const Sight& sight) { return std::size_t(sight.beam) < kMostBeams; });
  lidar.elevations = knows_beams ? measured_elevations(sights) : assumed_elevations(sights);
  const double span = lidar.most_azimuth - lidar.least_azimuth;
  double step = knows_beams ? measured_step(sights, sweeps.size()) : 0;
  if (step == 0)
    step = span * kReturningShare * double(lidar.elevations.size() * sweeps.size()) / double(sights.size());
  lidar.azimuth_step = std::clamp(step, kLeastStep, span);
  lidar.least_range = kLeastRange;
  lidar.most_range = std::min(kRangeMargin * std::ranges::max(sights, {}, &Sight::range).range, kMostRange);
  return lidar;
}

std::uint64_t count_float_points(const std::filesystem::path& file, std::size_t width) {
  const std::uint64_t bytes = open_file(file)->size(), stride = width * sizeof(float);
  if (bytes % stride != 0) {
    fail(Status::corrupt, "{}: truncated, or not a sweep: its {} bytes are not points of {} floats each",
         file.string(), bytes, width);
  }
  if (bytes / stride > kMostSweepPoints) {
    fail(Status::unsupported, "{}: it has {} points, and the limit for a sweep is {}", file.string(),
         bytes / stride, kMostSweepPoints);
  }
  return bytes / stride;
}

Cloud read_float_points(const std::filesystem::path& file, std::size_t width, float brightening) {
  Cloud points(count_float_points(file, width));
  const std::size_t stride = width * sizeof(float);
  const std::vector<std::byte> bytes = open_file(file)->read(0, points.size() * stride);
  for (std::size_t i = 0; i < points.size(); ++i) {
    float values[5] = {0, 0, 0, 0, LidarPoint::kUnknownBeam};
    std::memcpy(values, &bytes[i * stride], std::min(stride, sizeof values));
    const bool is_beam = values[4] >= 0 && values[4] < kMostBeams;
    points[i] = {{values[0], values[1], values[2]},
                 values[3] * brightening,
                 is_beam ? std::int32_t(values[4]) : LidarPoint::kUnknownBeam};
  }
  return points;
}

Cloud cleaned(Cloud points) {
  std::erase_if(points,
                [](const LidarPoint& point) { return !std::isfinite(dot(point.position, point.position)); });
  for (LidarPoint& point : points)
    point.intensity = point.intensity > 0 ? std::min(point.intensity, 1.0F) : 0;
  return points;
}

}  // namespace msp
