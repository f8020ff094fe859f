// GeoTIFF's way of stating a coordinate reference system, which LAS files share.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "map/crs.h"

namespace msp {

struct GeoKeys {
  std::vector<std::uint16_t> directory;
  std::vector<double> numbers;
};

// Nothing if the keys name no place on the Earth. A system that has no EPSG code loads libgeotiff.
std::optional<StatedCrs> read_geo_keys(const GeoKeys& keys);
// Metres in a unit of height, if the keys say.
std::optional<double> read_height_unit(const GeoKeys& keys);

// Whether a key can hold this EPSG code.
inline bool fits_geo_key(int code) { return code > 0 && code < 32767; }
// For an image in the projected system of such a code.
std::vector<std::uint16_t> projected_geo_keys(int code);

}  // namespace msp
