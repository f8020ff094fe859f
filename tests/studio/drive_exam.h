// Holds a scene that was trained on the synthetic drive to the truth.
#pragma once

#include <string>
#include <vector>

#include "render/renderer.h"
#include "synth/drive.h"

namespace msp::test {

inline constexpr std::uint32_t kDriveHoldout = 8;

// With its photos and sweeps traced now, so that training does not wait for them.
Capture traced_capture(const SyntheticDrive& synthetic);

// Moves each key of the moving actors' tracks by up to this much along x and y, and turns it a little.
void roughen_tracks(Drive& drive, double metres);
// The root mean square distance between the moving actors' keys, over those within 40 m of the vehicle.
double track_error(const Drive& drive, const Drive& truth);

struct Question {
  std::string name;
  Camera camera;
  std::size_t sensor = 0;
  std::shared_ptr<const Image> truth;
  std::vector<bool> counts;            // Of each pixel. Empty for all.
  std::vector<std::uint32_t> without;  // Bodies.
};
using Exam = std::vector<Question>;

// These are of the held-out frames.
Exam in_lane(const Capture& traced);
// From cameras that are moved to the vehicle's left. It skips those that would be in a car's way.
Exam beside_lane(const SyntheticDrive& synthetic, const Exam& lane, double metres);
// From the same places, through cameras that take each photo at one instant.
Exam without_shutters(const SyntheticDrive& synthetic, Exam lane);
Exam on_moving_actors(const SyntheticDrive& synthetic, Exam lane);
// All but the actors and the sky.
Exam on_street(const SyntheticDrive& synthetic, Exam lane);
// The part of that which a training photo saw, of the pixels that count so far.
Exam on_seen_street(const SyntheticDrive& synthetic, const Capture& traced, Exam exam);
// With the moving actors removed: the street that they hid, where a training photo saw it.
Exam behind_moving_actors(const SyntheticDrive& synthetic, const Capture& traced, Exam lane);

class Examiner {
 public:
  // The scene and the log's drive must outlive it. As in `eval`, cameras follow the scene's refined poses,
  // and have shutters only if it was trained with them.
  Examiner(const Device& device, const SceneSource& scene, const Drive& recorded);

  Image answer(const Question& question);
  // The mean of the views', as in `eval`. With masks, which may hold few pixels, that of all those together.
  // 0 if there are none.
  double psnr(const Exam& exam);

 private:
  const SceneSource& scene_;
  const Drive& recorded_;
  Renderer renderer_;
  bool ignores_shutter_;
};

}  // namespace msp::test
