// Works out from a lidar's sweeps what logs do not say of it.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "capture/sweep.h"

namespace msp {

using Cloud = std::vector<LidarPoint>;

inline constexpr std::uint64_t kMostSweepPoints = 1 << 24;

// A few of `count` sweeps, spread over the drive.
std::vector<Cloud> sample_sweeps(std::size_t count, const std::function<Cloud(std::size_t)>& read);

// With the beams, step, span and ranges that its sweeps show from its eye. Where the points' beams are not
// known, it gets 64 that share the points evenly. Fails as Status::corrupt if there are no points.
Lidar surveyed(Lidar lidar, std::span<const Cloud> sweeps);

// The points in a file that has `width` floats for each. Fails if that is not its size.
std::uint64_t count_float_points(const std::filesystem::path& file, std::size_t width);
// Such a file's x, y, z and intensity, which is multiplied by `brightening`; and the beam, if there is a
// fifth.
Cloud read_float_points(const std::filesystem::path& file, std::size_t width, float brightening = 1);
// Drops the points that are not finite, and holds intensities within 0 to 1.
Cloud cleaned(Cloud points);

}  // namespace msp
