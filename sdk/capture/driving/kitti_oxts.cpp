#include <numbers>

#include "capture/driving/kitti.h"
#include "core/file.h"
#include "map/crs.h"
#include "scene/validity.h"

namespace msp::kitti {
namespace {

namespace fs = std::filesystem;

constexpr double kDegree = std::numbers::pi / 180;

struct Fix {
  Geodetic place;
  Mat3d rotation;  // From the vehicle to east, north and up there.
};

Fix read_fix(const fs::path& file) {
  return with_context(file.string(), [&] {
    const std::vector<Line> lines = lines_of(file);
    const std::vector<double> n = numbers_of(lines.empty() ? "" : lines.front().text, "line", 6);
    if (abs(n[0]) > 90 || abs(n[1]) > 360 || abs(n[2]) > 1e5)
      fail(Status::corrupt, "it is no place on the Earth");
    return Fix{{n[0], n[1], n[2]},
               rotation_of({0, 0, n[5]}) * rotation_of({0, n[4], 0}) * rotation_of({n[3], 0, 0})};
  });
}

// `earth` is geocentric.
Fix fix_on_earth(const Rigid& pose, const Georeference& earth) {
  const Geodetic place = from_geocentric(earth.to_map(pose.position));
  return {place, transposed(east_north_up(place).rotation) * earth.rotation * pose.rotation};
}

// At latitude and longitude 0, such that the Mercator formula of KITTI's tools gives back the pose.
Fix fix_nowhere(const Rigid& pose, const Vec3d& start) {
  constexpr double kRadius = 6378137;
  const Vec3d angles = (pose.position - start) * (1 / kRadius);
  return {{std::atan(std::sinh(angles.y)) / kDegree, angles.x / kDegree, pose.position.z}, pose.rotation};
}

// A vector of the world along the axes that OXTS uses.
struct Components {
  Vec3d own, map, level;  // The vehicle's; east, north and up; forward, left and up.
};

std::string line_of(const Fix& fix, const Track& ego, double time) {
  constexpr double kInstant = 0.01, kGravity = 9.80665;
  const Mat3d &m = fix.rotation, world = ego.at(time).rotation;
  const double yaw = std::atan2(m.y.x, m.x.x);
  const auto components = [&](const Vec3d& vector) {
    const Vec3d own = vector * world;
    return Components{own, m * own, rotation_of({0, 0, -yaw}) * (m * own)};
  };
  const Vec3d change = ego.velocity(time + kInstant).linear - ego.velocity(time - kInstant).linear;
  const Components speed = components(ego.velocity(time).linear),
                   spin = components(ego.velocity(time).angular),
                   force = components(change * (0.5 / kInstant) + Vec3d{0, 0, kGravity});
  std::string line = fmt::format("{} {} {} {} {} {} {} {}", fix.place.latitude, fix.place.longitude,
                                 fix.place.height, std::atan2(m.z.y, m.z.z),
                                 std::atan2(-m.z.x, std::hypot(m.z.y, m.z.z)), yaw, speed.map.y, speed.map.x);
  for (const Vec3d& v : {speed.level, force.own, force.level, spin.own, spin.level})
    line += fmt::format(" {} {} {}", v.x, v.y, v.z);
  // The accuracies of position and speed, and then the receiver's status.
  return line + " 0 0 4 0 0 0 0\n";
}

}  // namespace

Journey read_oxts(const Files& files, const std::map<std::uint64_t, Stamp>& stamps, const Stamp& origin) {
  // Where the receiver stalled, two frames share a fix.
  constexpr double kLeastInterval = 1e-3;
  Journey journey;
  std::vector<TrackKey>& keys = journey.ego.keys;
  for (const auto& [number, file] : files) {
    const double time = stamps.at(number) - origin;
    if (!keys.empty() && time < keys.back().time + kLeastInterval) continue;
    const Fix fix = read_fix(file);
    const Georeference local = east_north_up(fix.place);
    if (keys.empty()) journey.georeference = local;
    const Georeference& world = journey.georeference;
    keys.push_back(
        {time,
         {transposed(world.rotation) * local.rotation * fix.rotation, world.from_map(local.translation)}});
  }
  return journey;
}

void write_oxts(const fs::path& data, const Drive& drive, const std::optional<Georeference>& georeference) {
  const Vec3d start = drive.ego.at(drive.frames.front()).position;
  std::optional<Georeference> earth = georeference;
  if (earth && earth->crs != kGeocentricCrs) earth = in_other_crs(*earth, kGeocentricCrs, start);
  for (std::size_t frame = 0; frame < drive.frames.size(); ++frame) {
    const Rigid pose = drive.ego.at(drive.frames[frame]);
    write_file(data / file_name(frame, ".txt"),
               line_of(earth ? fix_on_earth(pose, *earth) : fix_nowhere(pose, start), drive.ego,
                       drive.frames[frame]));
  }
}

}  // namespace msp::kitti
