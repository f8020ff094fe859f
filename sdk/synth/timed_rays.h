// Tracing through a shutter that takes time, from a camera that moves.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/image.h"
#include "math/camera.h"
#include "synth/world.h"

namespace msp::synth {

// A body's poses over a short while, which are quick to look up.
class PoseTable {
 public:
  PoseTable(double from, double to, const std::function<Rigid(double time)>& pose_at);

  Rigid at(double time) const;

 private:
  double from_, steps_per_second_;
  std::vector<Rigid> poses_;
};

struct TimedRay {
  Ray ray;
  double time = 0;
  double depth_per_metre = 1;  // Along the ray, as the lens counts depth.
};

class TimedRays {
 public:
  explicit TimedRays(const Camera& camera);

  // (u, v) is in pixels, and `lateness` is from -0.5 to 0.5 of the exposure. Nothing where the lens forms no
  // image.
  std::optional<TimedRay> through(double u, double v, double lateness = 0) const;

 private:
  Camera camera_;
  Optics optics_;
  PoseTable poses_;
};

// Each pixel is a mean over its area and its exposure. `colour_along` is called from several threads.
Image trace_timed_photo(const Camera& camera, const std::function<Rgba8(const TimedRay&)>& colour_along);

}  // namespace msp::synth
