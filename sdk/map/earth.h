// The WGS 84 ellipsoid and its UTM zones, which need no database.
#pragma once

#include "math/georeference.h"

namespace msp {

struct Geodetic {
  double latitude = 0, longitude = 0;  // Degrees.
  double height = 0;                   // Metres.
};

// Earth-centred, Earth-fixed metres.
inline constexpr const char* kGeocentricCrs = "EPSG:4978";

Vec3d to_geocentric(const Geodetic& place);
Geodetic from_geocentric(const Vec3d& point);

// Of a frame whose axes are east, north and up, in metres about a place.
Georeference east_north_up(const Geodetic& origin);

// Zones go by their EPSG codes.
int utm_code(int zone, bool north);
bool is_utm(int code);
Vec3d to_utm(int code, const Geodetic& place);
Geodetic from_utm(int code, const Vec3d& point);
// The place's UTM zone, or near a pole its stereographic one.
int zone_of(const Geodetic& place);

}  // namespace msp
