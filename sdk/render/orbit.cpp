#include "render/orbit.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "scene/quantile.h"
#include "scene/sample.h"

namespace msp {
namespace {

using Views = std::vector<TrainedView>;

constexpr double kDegree = kFullTurn / 360;
constexpr double kMaxGap = 125 * kDegree;  // Three cameras can surround an object.
constexpr double kSideElevation = 25 * kDegree, kAerialElevation = 45 * kDegree, kMaxElevation = 60 * kDegree;
constexpr Vec3d kDefaultUp{0, -1, 0};
constexpr ImageSize kDefaultSize{1280, 720};
constexpr Lens kDefaultLens{900, 900, 640, 360};
// The share of the splats, or of the cameras, that an orbit heeds. The rest are mostly strays.
constexpr double kBulk = 0.8;
constexpr std::uint64_t kMostTilesRead = 32, kMostTilesSampled = 128;

template <class Measure>
Vec3d mean(const Views& views, Measure measure) {
  Vec3d sum;
  for (const TrainedView& view : views) sum = sum + measure(view.camera.pose);
  return sum * (1 / double(views.size()));
}

Vec3d mean_forward(const Views& views) {
  return mean(views, [](const Pose& pose) { return pose.rotation.z; });
}

// The part of `v` at right angles to a unit axis.
Vec3d across(const Vec3d& v, const Vec3d& axis) { return v - axis * dot(v, axis); }

struct Sphere {
  Vec3d centre;
  double radius = 1;
};

// In a large scene the middles of tiles stand for its splats, so that only the index is read.
std::vector<Vec3d> spread_of(const SceneSource& scene) {
  const std::uint64_t tiles = scene.summary().tiles;
  if (tiles <= kMostTilesRead) return sample_centres(scene, tiles);
  std::vector<Vec3d> middles(std::min(tiles, kMostTilesSampled));
  for (std::size_t i = 0; i < middles.size(); ++i)
    middles[i] = scene.tile(i * tiles / middles.size()).centres.centre();
  return middles;
}

Sphere bulk_of_splats(const SceneSource& scene) {
  const std::vector<Vec3d> points = spread_of(scene);
  if (points.empty()) return {};
  const Vec3d centre = quantile_of(points, 0.5);
  const double radius =
      quantile_of(points, kBulk, [&](const Vec3d& point) { return length(point - centre); });
  return {centre, radius > 0 ? radius : 1};
}

// The point nearest to all optical axes, if most cameras do look at it.
std::optional<Vec3d> common_target(const Views& views) {
  const auto row = [&](const Vec3d& axis) {
    return mean(views, [&](const Pose& pose) { return across(axis, pose.rotation.z); });
  };
  const Vec3d x = row({1, 0, 0}), y = row({0, 1, 0}), z = row({0, 0, 1});
  const double determinant = dot(x, cross(y, z));
  if (determinant < 0.03) return {};  // The axes are within about 10 degrees of parallel.
  const Vec3d b = mean(views, [](const Pose& pose) { return across(pose.position, pose.rotation.z); });
  const Vec3d target = b * Mat3d{cross(y, z), cross(z, x), cross(x, y)} * (1 / determinant);
  // Cameras that turn on one spot are at the target, give or take rounding, and do not look at it.
  const double rounding = 1e-11 * (1 + length(target));
  const double aim = quantile_of(views, 0.5, [&](const TrainedView& view) {
    const Vec3d offset = target - view.camera.pose.position;
    return dot(offset, view.camera.pose.rotation.z) / (length(offset) + rounding);
  });
  return aim > std::cos(20 * kDegree) ? std::optional(target) : std::nullopt;
}

// Whether the cameras all look one way, from a plane across that way, as in a survey from the air.
bool is_overhead(const Views& views) {
  const Vec3d forward = mean_forward(views);
  if (length(forward) < 0.8) return false;
  const Vec3d axis = normalised(forward);
  const Vec3d middle = mean(views, [](const Pose& pose) { return pose.position; });
  const auto spread = [&](auto part) {
    return quantile_of(views, kBulk,
                       [&](const TrainedView& view) { return part(view.camera.pose.position - middle); });
  };
  return spread([&](const Vec3d& offset) { return abs(dot(offset, axis)); }) <
         0.3 * spread([&](const Vec3d& offset) { return length(across(offset, axis)); });
}

// People pitch a camera but seldom roll it, so up is across every camera's right. This takes from a guess
// whatever the headings vary enough to rule out.
Vec3d levelled(const Views& views, Vec3d up) {
  for (int round = 0; round < 50; ++round) {
    up = normalised(up * 0.1 + mean(views, [&](const Pose& pose) { return across(up, pose.rotation.x); }));
  }
  return up;
}

// The unit vector at this elevation whose heading is that of `hint`, or any if `hint` is upright.
Vec3d direction(const Vec3d& up, const Vec3d& hint, double elevation) {
  Vec3d heading = across(hint, up);
  if (length(heading) <= 1e-3 * length(hint))
    heading = across(abs(up.x) < 0.5 ? Vec3d{1, 0, 0} : Vec3d{0, 1, 0}, up);
  return normalised(heading) * std::cos(elevation) + up * std::sin(elevation);
}

// Half of the narrower field of view.
double half_angle(const Camera& camera) {
  return std::atan(0.5 * std::min(camera.size.width / camera.lens.fx, camera.size.height / camera.lens.fy));
}

// A camera's size and focal length, without its distortion. A lens that is nothing like a pinhole has none.
Camera plain_like(const Camera& camera) {
  const Lens& lens = camera.lens;
  if (lens.has_radial_depth() || lens.model == LensModel::orthographic) return {kDefaultSize, kDefaultLens};
  return {camera.size, {lens.fx, lens.fy, lens.cx, lens.cy}};
}

Orbit around_splats(const SceneSource& scene, const Camera& like, const Vec3d& up, const Vec3d& from) {
  const Sphere bulk = bulk_of_splats(scene);
  return {bulk.centre, up, from * (bulk.radius / std::sin(half_angle(like))), like.size, like.lens};
}

// Anticlockwise from above.
Vec3d turned(const Vec3d& v, const Vec3d& up, double angle) {
  const Vec3d level = across(v, up);
  return v - level + level * std::cos(angle) + cross(up, level) * std::sin(angle);
}

// Keeps an orbit away from a side that no photo was taken from, where it would be inside walls and haze.
Orbit within_views(Orbit orbit, const Views& views) {
  const Vec3d ahead = across(orbit.start, orbit.up), aside = cross(orbit.up, ahead);
  std::vector<double> angles;
  for (const TrainedView& view : views) {
    const Vec3d offset = view.camera.pose.position - orbit.centre;
    angles.push_back(std::atan2(dot(offset, aside), dot(offset, ahead)));
  }
  std::ranges::sort(angles);
  double first = angles.front(), gap = angles.front() + kFullTurn - angles.back();
  for (std::size_t i = 1; i < angles.size(); ++i) {
    if (angles[i] - angles[i - 1] <= gap) continue;
    gap = angles[i] - angles[i - 1];
    first = angles[i];
  }
  if (gap <= kMaxGap) return orbit;
  const auto along_arc = [&](double angle) { return angle < first ? angle + kFullTurn : angle; };
  const double from = quantile_of(angles, (1 - kBulk) / 2, along_arc);
  orbit.start = turned(orbit.start, orbit.up, from);
  orbit.sweep = quantile_of(angles, (1 + kBulk) / 2, along_arc) - from;
  return orbit;
}

Orbit around_target(const Views& views, const Vec3d& target, const Vec3d& up) {
  const auto offset = [&](const TrainedView& view) { return view.camera.pose.position - target; };
  const double distance =
      quantile_of(views, 0.5, [&](const TrainedView& view) { return length(offset(view)); });
  const double elevation = quantile_of(views, 0.5, [&](const TrainedView& view) {
    return std::atan2(dot(offset(view), up), length(across(offset(view), up)));
  });
  const Vec3d from = direction(up, offset(views.front()), clamp(elevation, -kMaxElevation, kMaxElevation));
  const Camera like = plain_like(views.front().camera);
  return within_views({target, up, from * distance, like.size, like.lens}, views);
}

// A street holds up only near the path that it was seen from, and a circle would pass through its walls.
Orbit over_vehicle(const Drive& drive) {
  constexpr double kMetresAhead = 20, kElevation = 5 * kDegree, kSweep = 15 * kDegree;
  constexpr Vec3d kUp{0, 0, 1};
  const double time = drive.frames.front();
  const Rigid vehicle = drive.ego.at(time);
  const Vec3d centre = vehicle({kMetresAhead, 0, 0.5});
  const Vec3d from = turned(direction(kUp, vehicle.position - centre, kElevation), kUp, -kSweep / 2);
  return {centre, kUp, from * kMetresAhead, kDefaultSize, kDefaultLens, kSweep, time};
}

}  // namespace

Camera Orbit::camera(double turns) const {
  const Vec3d offset = turned(start, up, sweep * (turns - std::floor(turns)));
  Pose pose = Pose::look_at(offset, {}, up);
  pose.position = centre + offset;
  return {size, lens, pose, time};
}

Orbit find_orbit(const SceneSource& scene) {
  if (const auto drive = scene.drive()) return over_vehicle(*drive);
  const Views views = scene.training().value_or(TrainingRecord{}).views;
  if (views.empty()) {
    return around_splats(scene, {kDefaultSize, kDefaultLens}, kDefaultUp,
                         direction(kDefaultUp, {0, 0, -1}, kSideElevation));
  }
  const Camera& first = views.front().camera;
  const std::optional<Vec3d> target = common_target(views);
  const Vec3d top = mean(views, [](const Pose& pose) { return pose.rotation.y * -1.0; });
  // From above, the top of a photo says nothing about up. Cameras in front of an object look much the same,
  // but they meet at a point and agree about the top.
  const bool overhead = is_overhead(views) && !(target && length(top) > 0.8);
  const Vec3d up = overhead ? normalised(mean_forward(views) * -1.0)
                            : levelled(views, length(top) > 0.05 ? top : first.pose.rotation.y * -1.0);
  if (target) return around_target(views, *target, up);
  return around_splats(scene, plain_like(first), up,
                       overhead ? direction(up, first.pose.rotation.y, kAerialElevation)
                                : direction(up, first.pose.rotation.z * -1.0, kSideElevation));
}

}  // namespace msp
