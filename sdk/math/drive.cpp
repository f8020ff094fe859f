#include "math/drive.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace msp {
namespace {

// Labels are stored in 16 bits.
constexpr std::size_t kMostActors = 65535;
constexpr double kMostSeconds = 1e9, kMostMetres = 1e12;

bool is_time(double time) { return abs(time) <= kMostSeconds; }

std::string fault_of(const Track& track) {
  if (track.keys.empty()) return "its track has no pose";
  for (std::size_t index = 0; index < track.keys.size(); ++index) {
    const auto& [time, pose] = track.keys[index];
    if (!is_time(time) || (index > 0 && time <= track.keys[index - 1].time))
      return fmt::format("the time of its pose {}, {} s, is out of range or not after the one before", index,
                         time);
    if (!is_rotation(pose.rotation) || !(length(pose.position) <= kMostMetres))
      return fmt::format("its pose {} is not a rotation and a finite position", index);
  }
  return {};
}

std::string fault_of(const RigCamera& own) {
  const Camera& camera = own.camera;
  if (camera.size.width == 0 || camera.size.height == 0) return "its image is empty";
  if (!is_rotation(camera.pose.rotation) || !(length(camera.pose.position) <= kMostMetres))
    return "its mount is not a rotation and a finite position";
  const std::string fault = camera.lens.fault();
  return fault.empty() ? camera.timing_fault() : fault;
}

std::string fault_of(const Lidar& lidar) { return lidar.fault(); }

std::string fault_of(const Actor& actor) {
  const Vec3d& size = actor.size;
  if (!(size.x > 0 && size.y > 0 && size.z > 0 && length(size) <= kMostMetres))
    return fmt::format("its size, {} by {} by {}, is not positive", size.x, size.y, size.z);
  return actor.appears <= actor.leaves ? fault_of(actor.track) : "it leaves before it appears";
}

template <class Part>
std::string fault_among(const std::vector<Part>& parts, const char* noun) {
  std::set<std::string_view> names;
  for (const Part& part : parts) {
    const std::string fault = names.insert(part.name).second ? fault_of(part) : "there are two of that name";
    if (!fault.empty()) return fmt::format("{} \"{}\": {}", noun, part.name, fault);
  }
  return {};
}

Camera on_track(Camera camera, const Track& track, double time) {
  camera.time = time;
  return camera.carried(track.at(time), track.velocity(time));
}

}  // namespace

Camera Drive::camera(std::size_t index, double frame_time) const {
  const Camera& own = cameras.at(index).camera;
  return on_track(own, ego, frame_time + own.time);
}

Camera Drive::lidar_camera(std::size_t index, double frame_time) const {
  const Lidar& lidar = lidars.at(index);
  return on_track(range_camera(lidar).carried(lidar.mount), ego, frame_time + lidar.delay);
}

std::string Drive::fault() const {
  if (frames.empty()) return "it has no frames";
  if (!std::ranges::all_of(frames, is_time) ||
      std::ranges::adjacent_find(frames, std::greater_equal()) != frames.end())
    return "the times of its frames are out of range, or do not rise";
  if (actors.size() > kMostActors)
    return fmt::format("it has {} actors; the limit is {}", actors.size(), kMostActors);
  if (const std::string fault = fault_of(ego); !fault.empty()) return "the vehicle: " + fault;
  for (const std::string& fault :
       {fault_among(cameras, "camera"), fault_among(lidars, "lidar"), fault_among(actors, "actor")}) {
    if (!fault.empty()) return fault;
  }
  return {};
}

std::vector<Sighting> sightings(const std::vector<Actor>& actors, const Camera& camera) {
  const double sight = std::min(camera.blind.from, camera.lens.has_radial_depth() ? camera.range : HUGE_VAL);
  std::vector<Sighting> found;
  for (std::uint32_t body = 1; body <= actors.size(); ++body) {
    const Actor& actor = actors[body - 1];
    if (!actor.is_there(camera.time)) continue;
    const Rigid pose = actor.track.at(camera.time);
    if (length(pose.position - camera.pose.position) > sight + 2 * length(actor.size)) continue;
    found.push_back({body, camera.within(pose, actor.track.velocity(camera.time)), float(body)});
  }
  return found;
}

}  // namespace msp
