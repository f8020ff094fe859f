// Reads the weather and the sun.
#include "simulate/edits.h"

namespace msp::simulate {
namespace {

// The light of the recording is taken to be that of a sun this high, with this share from the rest of the
// sky.
constexpr double kRecordedElevation = 45, kAmbientShare = 0.6;

// East is x and north is y.
Vec3d sun_at_hour(const Field& sun) {
  constexpr double kTilt = 23.44 * kDegree, kSpringEquinox = 80;
  const double latitude = sun["latitude"].number({-90, 90}, 45) * kDegree;
  const double season =
      (sun["day"].number({1, 366}, kSpringEquinox) - kSpringEquinox) / 365.25 * 360 * kDegree;
  const double declination = std::asin(std::sin(kTilt) * std::sin(season));
  const double past_noon = (sun["hour"].number({0, 24}) - 12) * 15 * kDegree;
  const double to_pole = std::sin(declination), to_meridian = std::cos(declination) * std::cos(past_noon);
  return {-std::cos(declination) * std::sin(past_noon),
          std::cos(latitude) * to_pole - std::sin(latitude) * to_meridian,
          std::sin(latitude) * to_pole + std::cos(latitude) * to_meridian};
}

Vec3d way_to(const Field& sun) {
  sun.exclude("elevation", {"hour", "latitude", "day"});
  sun.exclude("hour", {"azimuth"});
  if (sun["hour"]) return sun_at_hour(sun);
  if (!sun["elevation"]) sun.refuse("it needs an hour or an elevation");
  const double elevation = sun["elevation"].number({-90, 90}) * kDegree;
  const double azimuth = sun["azimuth"].number(kDegrees, 180) * kDegree;
  return {std::cos(elevation) * std::sin(azimuth), std::cos(elevation) * std::cos(azimuth),
          std::sin(elevation)};
}

// What clear air lets through, in red, green and blue. Elevations are in degrees.
Vec3f sunlight(double elevation) {
  constexpr Vec3d kOpticalDepth{0.10, 0.16, 0.28};
  // That of a level atmosphere, but that it ends at 38 on the horizon.
  const double sine = std::sin(std::max(elevation, 0.0) * kDegree), air_mass = 1 / std::hypot(sine, 1.0 / 38);
  const Vec3d depth = kOpticalDepth * -air_mass;
  return cast<float>(Vec3d{std::exp(depth.x), std::exp(depth.y), std::exp(depth.z)}) *
         eased(float(elevation), -1, 1);
}

// White by day, warm about sunset and blue after it. It is far brighter by night than the real one, as a
// camera's exposure would make it.
Vec3f skylight(double elevation) {
  constexpr Vec3f kNight{0.012F, 0.016F, 0.032F}, kSunset{0.40F, 0.29F, 0.26F}, kDay{1, 1, 1};
  const Vec3f low = kNight + (kSunset - kNight) * eased(float(elevation), -10, 3);
  return low + (kDay - low) * eased(float(elevation), 0, 30);
}

double read_rate(const Field& fall) { return fall.with_keys({"rate"}) ? fall["rate"].number({0, 200}) : 0; }

}  // namespace

Weather read_weather(const Field& weather) {
  weather.with_keys({"fog", "rain", "snow", "wind", "colour"});
  const Field fog = weather["fog"];
  return {.visibility = fog.with_keys({"visibility"}) ? fog["visibility"].number({1, 1e5}) : HUGE_VAL,
          .rain = read_rate(weather["rain"]),
          .snow = read_rate(weather["snow"]),
          .wind = weather["wind"].vector({-100, 100}, {}),
          .colour = cast<float>(weather["colour"].vector(kShare, {0.78, 0.8, 0.82}))};
}

Relighting read_sun(const Field& sun) {
  if (!sun.with_keys({"hour", "latitude", "day", "elevation", "azimuth", "exposure"})) return {};
  const Vec3d way = way_to(sun);
  const double elevation = std::asin(std::clamp(way.z, -1.0, 1.0)) / kDegree;
  const auto gain = float(std::exp2(sun["exposure"].number({-10, 10}, 0)));
  // Level ground under the recorded sun stays as it is.
  const Vec3f recorded =
      sunlight(kRecordedElevation) * float(std::sin(kRecordedElevation * kDegree) / (1 - kAmbientShare));
  const Vec3f direct = sunlight(elevation) * Vec3f{gain / recorded.x, gain / recorded.y, gain / recorded.z};
  const Vec3f sky = skylight(elevation) * gain;
  return {true, cast<float>(way), direct, sky * float(kAmbientShare), sky};
}

}  // namespace msp::simulate
