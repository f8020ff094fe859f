// A vehicle's journey, its sensors, and what moved around it. The world of a drive is in metres with z up,
// and its clock in seconds, near 0 at its first frame. Vehicles and actors have x forward, y left and z up.
#pragma once

#include <string>
#include <vector>

#include "math/lidar.h"

namespace msp {

struct RigCamera {
  std::string name;
  // In the vehicle's frame, at rest. Its time is the delay from a frame's time to that of its photo.
  Camera camera;
};

struct Actor {
  std::string name;  // Unique within the drive.
  std::string kind;  // As the log calls it, such as "Car".
  Vec3d size;        // Of its box: length, width and height.
  Track track;       // Of the middle of its box.
  double appears = -HUGE_VAL, leaves = HUGE_VAL;

  bool is_there(double time) const { return time >= appears && time <= leaves; }
};

struct Drive {
  std::vector<double> frames;  // Their times, which rise. At least one.
  Track ego;                   // Of the vehicle.
  std::vector<RigCamera> cameras;
  std::vector<Lidar> lidars;
  std::vector<Actor> actors;

  // In the world, for a frame at this time.
  Camera camera(std::size_t index, double frame_time) const;
  Camera lidar_camera(std::size_t index, double frame_time) const;

  // What is wrong with it, naming the part, or nothing.
  std::string fault() const;
};

// An actor as one sensor sees it.
struct Sighting {
  std::uint32_t body = 0;  // As in PageRecord: one more than the actor's index. Clones share one.
  Camera camera;           // The sensor, in the actor's frame.
  float label = 0;         // For Frame::labels.
};

// Those of the actors that are there at the camera's time, and not too far for it. Each has its body as its
// label.
std::vector<Sighting> sightings(const std::vector<Actor>& actors, const Camera& camera);

}  // namespace msp
