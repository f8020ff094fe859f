#pragma once

#include <filesystem>
#include <span>

#include "capture/capture.h"
#include "core/monitor.h"
#include "math/camera.h"
#include "synth/output_folder.h"
#include "synth/random.h"
#include "synth/world.h"

namespace msp::synth {

// Refuses a number or size of photos that photograph() cannot take.
void check_views(std::uint32_t views, ImageSize size);

// A point where each of these many random rays from the cameras meets a surface.
std::vector<SeedPoint> scatter_points(const World& world, std::span<const Camera> cameras, std::size_t rays,
                                      Random& random);

// Writes the cameras' photos as a COLMAP capture, with a seed point where each of `point_rays` random rays
// from them meets a surface. See OutputFolder for what the folder may hold.
void photograph(const World& world, std::span<const Camera> cameras, const PhotoFormat& format,
                std::size_t point_rays, Random& random, const std::filesystem::path& folder,
                const Monitor& monitor);

}  // namespace msp::synth
