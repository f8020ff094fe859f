#pragma once

#include <filesystem>
#include <span>

#include "core/monitor.h"
#include "math/camera.h"
#include "synth/random.h"
#include "synth/world.h"

namespace msp::synth {

// Writes the cameras' photos as a COLMAP capture, with a seed point where each of `point_rays` random rays
// from them meets a surface. See OutputFolder for what the folder may hold.
void photograph(const World& world, std::span<const Camera> cameras, std::size_t point_rays, Random& random,
                const std::filesystem::path& folder, const Monitor& monitor);

}  // namespace msp::synth
