#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "capture/capture.h"
#include "core/byte_source.h"

namespace msp {

// Takes the points of a file a batch at a time, so that none is ever held whole.
using PointSink = std::function<void(std::span<const SeedPoint>)>;
inline constexpr std::uint64_t kPointsPerBatch = 1 << 16;
inline constexpr const char* kReadingPoints = "reading points";
// Each channel of a point that has no colour.
inline constexpr std::uint8_t kNoColour = 128;

// The vertices of a PLY file. Those that are not finite are left out, and those with no colour are grey.
std::vector<SeedPoint> read_ply_points(const std::filesystem::path& file, const Monitor& monitor);
// The same, but its errors leave the file to be named by the caller.
void read_ply_points(const ByteSource& source, const PointSink& sink, const Monitor& monitor);

// From 0 to 255.
inline std::uint8_t colour_channel(double level) {
  return std::uint8_t(std::lround(clamp(level, 0.0, 255.0)));
}

}  // namespace msp
