// A small rebuilt drive.
#pragma once

#include "scene/fixtures.h"

namespace msp::test {

// Frames at 0.5, 1 and 1.5 s, two cameras and a lidar. "car" turns and tilts as it moves, "ghost" stands
// still, and "walker" is there from 1 to 1.25 s. All are a few metres ahead of the vehicle, which drives
// along x.
Drive sample_drive();

// `actors` has the pages of each of the drive's. The scene is a PageStore that keeps their optimiser rows.
std::shared_ptr<const SceneSource> drive_scene(const Drive& drive, PageStore street,
                                               std::vector<std::vector<Page>> actors);

// With SH of degree 3, and echoes. The street has 300 splats, the car 200, the ghost none and the walker 50.
std::shared_ptr<const SceneSource> sample_drive_scene();

}  // namespace msp::test
