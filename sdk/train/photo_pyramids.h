#pragma once

#include <array>
#include <vector>

#include "backend/backend.h"
#include "train/seeding.h"
#include "train/settings.h"

namespace msp {

// Level 0 is a photo as it is trained on, and each further level has half its width and height.
inline constexpr int kPyramidLevels = 3;

struct PhotoLevel {
  PhotoId photo = 0;
  Camera camera;
};

struct PhotoPyramid {
  // A level that would be too small to learn from repeats the one before it.
  std::array<PhotoLevel, kPyramidLevels> levels;
  bool has_painted_background = false;
};

// Decodes the run's photos into the back end, a few at a time, and shows each to the seeder if there is one.
std::vector<PhotoPyramid> load_pyramids(const Settings& settings, Backend& backend, Seeder* seeder,
                                        const Monitor& monitor);

}  // namespace msp
