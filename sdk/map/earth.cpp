#include "map/earth.h"

#include <GeographicLib/Geocentric.hpp>
#include <GeographicLib/TransverseMercator.hpp>
#include <GeographicLib/UTMUPS.hpp>
#include <vector>

namespace msp {
namespace {

using GeographicLib::Geocentric;
using GeographicLib::TransverseMercator;

constexpr int kUtmNorth = 32600, kUtmSouth = 32700, kZones = 60, kPolarNorth = 5041, kPolarSouth = 5042;

double central_meridian(int code) { return 6.0 * (code % 100) - 183; }
Vec3d false_origin(int code) { return {5e5, code > kUtmSouth ? 1e7 : 0, 0}; }

}  // namespace

Vec3d to_geocentric(const Geodetic& place) {
  Vec3d point;
  Geocentric::WGS84().Forward(place.latitude, place.longitude, place.height, point.x, point.y, point.z);
  return point;
}

Geodetic from_geocentric(const Vec3d& point) {
  Geodetic place;
  Geocentric::WGS84().Reverse(point.x, point.y, point.z, place.latitude, place.longitude, place.height);
  return place;
}

Georeference east_north_up(const Geodetic& origin) {
  Vec3d at;
  std::vector<double> m(9);
  Geocentric::WGS84().Forward(origin.latitude, origin.longitude, origin.height, at.x, at.y, at.z, m);
  return {kGeocentricCrs, {{m[0], m[1], m[2]}, {m[3], m[4], m[5]}, {m[6], m[7], m[8]}}, at};
}

int utm_code(int zone, bool north) { return (north ? kUtmNorth : kUtmSouth) + zone; }

bool is_utm(int code) {
  return (code > kUtmNorth && code <= kUtmNorth + kZones) || (code > kUtmSouth && code <= kUtmSouth + kZones);
}

Vec3d to_utm(int code, const Geodetic& place) {
  Vec3d point{.z = place.height};
  TransverseMercator::UTM().Forward(central_meridian(code), place.latitude, place.longitude, point.x,
                                    point.y);
  return point + false_origin(code);
}

Geodetic from_utm(int code, const Vec3d& point) {
  const Vec3d own = point - false_origin(code);
  Geodetic place{.height = point.z};
  TransverseMercator::UTM().Reverse(central_meridian(code), own.x, own.y, place.latitude, place.longitude);
  return place;
}

int zone_of(const Geodetic& place) {
  const int zone = GeographicLib::UTMUPS::StandardZone(place.latitude, place.longitude);
  if (zone == GeographicLib::UTMUPS::UPS) return place.latitude > 0 ? kPolarNorth : kPolarSouth;
  return utm_code(zone, place.latitude >= 0);
}

}  // namespace msp
