#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "core/monitor.h"
#include "math/lens.h"

namespace msp {

struct CityOptions {
  std::uint64_t seed = 0;
  double square_kilometres = 1;        // The side is rounded to whole blocks of 50 m.
  std::optional<std::uint32_t> views;  // Unset: 2,048 for 25 km², in proportion.
  ImageSize size{1920, 1080};
};

// Ray-traces an aerial survey of a square city, and writes it as a COLMAP capture with seed points. Units are
// metres, and up is -y. The same options give the same files. The folder must be absent, empty or an earlier
// synthetic capture, which is replaced once the new one is whole.
void synthesise_city(const std::filesystem::path& folder, const CityOptions& options, const Monitor& monitor);

}  // namespace msp
