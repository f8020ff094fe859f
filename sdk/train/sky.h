// The sky is a dome of splats, so far away that it has no parallax. Being splats, it is trained, paged,
// stored and exported as the rest are, and shows through any lens and in any viewer.
#pragma once

#include <vector>

#include "capture/capture.h"

namespace msp {

// A seed for a part of a photo that shows no point.
struct Guess {
  SeedPoint seed;
  Vec3d direction;  // From the camera, of unit length; or zero if it is known to be no sky.
};

struct Dome {
  std::vector<SeedPoint> seeds;  // Each at its direction.
  double spacing = 0;            // In radians.
};

// Takes out of `guesses` those that look the same from every camera, as only the sky does, and covers their
// directions with at most `most_seeds`.
Dome raise_dome(std::vector<Guess>& guesses, std::size_t most_seeds);

}  // namespace msp
