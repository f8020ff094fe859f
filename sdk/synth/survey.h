// Aerial views of a square city, which spans x and z from -side / 2 to side / 2 on the ground at y = 0.
#pragma once

#include <cstdint>
#include <vector>

#include "math/camera.h"
#include "synth/random.h"

namespace msp::synth {

// Each is 400 m up and looks 45° down, at a random heading, at a random point of the ground that is at least
// 300 m, or 3/8 of the side, from the edge. The focal length is 2,300 pixels for each 1,920 of width. They
// are in the order in which a plane that flew to and fro would pass those points.
std::vector<Camera> survey_cameras(double side_metres, std::uint32_t views, ImageSize size, Random& random);

// 2,048 at 5,000 m, in proportion to the area, and at least 8.
std::uint32_t survey_view_count(double side_metres);

}  // namespace msp::synth
