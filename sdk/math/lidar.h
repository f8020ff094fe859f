// A lidar is drawn as a strip of a panorama with a rolling shutter, of which its rays are samples. Its own
// frame has x forward, y left and z up. Azimuths run anticlockwise from x, seen from above. Angles are in
// radians, and lengths in metres.
#pragma once

#include <string>
#include <vector>

#include "math/camera.h"

namespace msp {

struct Lidar {
  std::string name;
  Rigid mount;  // On the vehicle.
  double delay =
      0;      // From a frame's time to that of its sweep, which is when it faces the middle of its span.
  Vec3d eye;  // Where its rays start, in its own frame.
  std::vector<double> elevations;  // Of its beams, in any order. At least one.
  // It fires each beam once in every step, between these two, which are at most a turn apart.
  double least_azimuth = 0, most_azimuth = 0, azimuth_step = 0;
  // Seconds for a whole turn clockwise; negative for anticlockwise; 0 if a sweep's points are all of one
  // instant, as they are once motion has been compensated.
  double period = 0;
  double least_range = 0, most_range = 0;

  double middle_azimuth() const { return (least_azimuth + most_azimuth) / 2; }
  // The same direction, within half a turn of the middle.
  double wrapped(double azimuth) const;
  // From the sweep's time to when it faces this way.
  double time_at(double azimuth) const;
  // What is wrong with it, or nothing.
  std::string fault() const;
};

// A ray, in the pixels of the lidar's range camera.
struct alignas(16) LidarRay {
  float u = 0, v = 0;
  // As measured. A range of 0 is a ray that came back with nothing. Intensity is from 0 to 1.
  float range = 0, intensity = 0;
};

// What comes back along a ray, from 0 to 1. `strength` is the intensity times 1 - `drop`, so both blend
// linearly.
struct Echo {
  float strength = 0;
  float drop = 0;  // The chance that nothing does.
};

// In the lidar's own frame, at rest and at time 0.
Camera range_camera(const Lidar& lidar);
LidarRay ray_towards(const Lidar& lidar, const Camera& range_camera, double azimuth, double elevation);
// Of unit length, in the lidar's own frame.
Vec3d direction_of(const Camera& range_camera, const LidarRay& ray);

// Every ray of a sweep: for each step from the most azimuth to the least, each beam in the order of
// `elevations`.
std::vector<LidarRay> all_rays(const Lidar& lidar);

}  // namespace msp
