#include "synth/street_traffic.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace msp::synth {
namespace {

constexpr double kEgoLane = -kLaneWidth / 2, kFastLane = kLaneWidth / 2, kOncomingLane = 1.5 * kLaneWidth;
constexpr double kParkingLine = kRoadside - 1.1, kParkingBay = 6;
// Along the road, from the vehicle to where actors appear and leave.
constexpr double kSight = 150;
// All in one lane have one speed, so that none runs into another.
constexpr double kOncomingSpeed = 13, kOvertakingGain = 4.5, kWalkingSpeed = 1.4;

using Path = std::function<RoadPlace(double time)>;

double ego_along(double time) { return kCruisingSpeed * time + 4 * std::sin(0.35 * time); }

double weave(double time, double phase) { return 0.25 * std::sin(0.9 * time + phase); }

// Facing the way that it goes.
Rigid pose_on(const Road& road, const Path& path, double time, double height) {
  constexpr double kInstant = 0.01;
  const Vec3d here = road.at(path(time), height).position;
  const Vec3d way = road.at(path(time + kInstant), 0).position - road.at(path(time - kInstant), 0).position;
  return {rotation_of({0, 0, std::atan2(way.y, way.x)}), here};
}

class Caster {
 public:
  Caster(const Road& road, std::span<const double> frames, Random& random, Cast& cast)
      : road_(road), frames_(frames), random_(random), cast_(cast), end_(ego_along(frames.back())) {}

  void add_leader() {
    add_mover("leading", "Car", make_car(random_), 0, [](double time) {
      return RoadPlace{ego_along(time) + 15 + 4 * std::sin(0.5 * time), kEgoLane + weave(time, 2)};
    });
  }

  void add_overtakers() {
    // When each draws level.
    double level = random_.between(0.3, 1);
    while (level < frames_.back() + kSight / kOvertakingGain) {
      add_mover("overtaking", "Car", make_car(random_), 0, [level](double time) {
        return RoadPlace{ego_along(time) + kOvertakingGain * (time - level), kFastLane + weave(time, level)};
      });
      level += random_.between(12, 25);
    }
  }

  void add_oncoming() {
    double start = random_.between(22, 30);
    while (start < end_ + kSight + kOncomingSpeed * frames_.back()) {
      add_mover("oncoming", "Car", make_car(random_), 0, [start](double time) {
        return RoadPlace{start - kOncomingSpeed * time, kOncomingLane + weave(time, start)};
      });
      start += random_.between(40, 110);
    }
  }

  void add_walkers() {
    // Where each is as the vehicle comes by.
    double met = random_.between(8, 14);
    while (met < end_ + kSight) {
      const double side = random_.bits() % 2 == 0 ? 1 : -1, way = random_.bits() % 2 == 0 ? 1 : -1;
      add_mover("walker", "Pedestrian", make_walker(random_), kKerbHeight, [=](double time) {
        return RoadPlace{met + way * kWalkingSpeed * (time - met / kCruisingSpeed),
                         side * (kFrontage - 1.4 + 0.4 * way)};
      });
      met += random_.between(12, 40);
    }
  }

  void add_parked() {
    for (int bay = 2; bay * kParkingBay < end_ + kSight; bay += int(random_.between(1, 7))) {
      const double side = random_.bits() % 2 == 0 ? 1 : -1;
      const RoadPlace place{bay * kParkingBay, side * kParkingLine};
      const double yaw = (side > 0 ? std::numbers::pi : 0) + random_.between(-0.03, 0.03);
      Figure car = make_car(random_);
      const Rigid pose = road_.at(place, car.size.z / 2, yaw);
      const std::span<const double> times = times_in_sight([&](double) { return place; });
      if (!times.empty()) add("parked", "Car", std::move(car), times, {{{times.front(), pose}}});
    }
  }

 private:
  // Those that come into sight pass the vehicle once, one way or the other.
  std::span<const double> times_in_sight(const Path& path) const {
    const auto lead = [&](double time) { return path(time).along - ego_along(time); };
    const double way = lead(frames_.back()) > lead(frames_.front()) ? 1 : -1;
    return {std::ranges::partition_point(frames_, [&](double time) { return way * lead(time) < -kSight; }),
            std::ranges::partition_point(frames_, [&](double time) { return way * lead(time) < kSight; })};
  }

  void add_mover(const char* role, const char* kind, Figure figure, double ground, const Path& path) {
    const std::span<const double> times = times_in_sight(path);
    if (times.size() < 2) return;
    Track track;
    for (const double time : times)
      track.keys.push_back({time, pose_on(road_, path, time, ground + figure.size.z / 2)});
    add(role, kind, std::move(figure), times, std::move(track));
  }

  void add(const char* role, const char* kind, Figure figure, std::span<const double> times, Track track) {
    const double half_frame = (frames_[1] - frames_[0]) / 2;
    cast_.actors.push_back({fmt::format("{}_{}", role, ++count_), kind, figure.size, std::move(track),
                            times.front() - half_frame, times.back() + half_frame});
    cast_.figures.push_back(std::move(figure));
  }

  const Road& road_;
  std::span<const double> frames_;
  Random& random_;
  Cast& cast_;
  double end_;  // Of the vehicle's journey.
  int count_ = 0;
};

}  // namespace

Track ego_track(const Road& road, std::span<const double> frames) {
  const Path path = [](double time) { return RoadPlace{ego_along(time), kEgoLane + weave(time, 0)}; };
  Track track;
  for (const double time : frames) track.keys.push_back({time, pose_on(road, path, time, 0)});
  return track;
}

Cast cast_actors(const Road& road, std::span<const double> frames, Random& random) {
  Cast cast;
  for (const auto add : {&Caster::add_leader, &Caster::add_overtakers, &Caster::add_oncoming,
                         &Caster::add_walkers, &Caster::add_parked}) {
    Random own(random.bits());
    (Caster(road, frames, own, cast).*add)();
  }
  return cast;
}

}  // namespace msp::synth
