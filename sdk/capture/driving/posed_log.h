// For logs that give the pose in the world of every recording and box.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "capture/capture.h"

namespace msp {

struct BoxLabel {
  std::string name, kind;  // Of its actor.
  Vec3d size;
  TrackKey key;
};

struct PosedLog {
  // Its drive has frames, mounts and lenses, and the eyes of lidars. Photos and sweeps have times and poses.
  Capture capture{.drive = Drive{}};
  std::vector<BoxLabel> boxes;
  std::vector<double> labelled;  // The times of the frames that have labels.
};

// Moves the origin to where the vehicle starts, and works out its track, the velocities, the sensors' delays,
// the lidars' beams and the actors. `place` is for messages.
Capture completed(PosedLog log, const std::filesystem::path& place);

// The place of a sensor among others, which it joins if it is new.
template <class Sensor>
std::uint32_t index_by_name(std::vector<Sensor>& sensors, const Sensor& sensor) {
  for (std::uint32_t index = 0; index < sensors.size(); ++index) {
    if (sensors[index].name == sensor.name) return index;
  }
  sensors.push_back(sensor);
  return std::uint32_t(sensors.size() - 1);
}

}  // namespace msp
