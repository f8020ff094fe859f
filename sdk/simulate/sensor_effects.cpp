#include "simulate/sensor_effects.h"

namespace msp::simulate {
namespace {

// A visibility is the distance that leaves 5% of a contrast.
double fog_extinction(const Weather& weather) { return std::log(20.0) / weather.visibility; }

// For each metre. A large particle takes out twice the light that falls on it, so N exp(-slope D) of them for
// each cubic metre and millimetre of diameter D take pi N / slope^3. Those of rain are Marshall and Palmer's.
// Those of snow are Gunn and Marshall's, with flakes twice as wide as the drops that they melt into.
double precipitation_extinction(const Weather& weather) {
  const auto of = [](double rate, double count, double count_power, double slope, double slope_power) {
    return 1e-6 * std::numbers::pi * count / std::pow(slope, 3) *
           std::pow(rate, count_power - 3 * slope_power);
  };
  return of(weather.rain, 8000, 0, 4.1, -0.21) + 4 * of(weather.snow, 3800, -0.87, 2.55, -0.48);
}

Dice dice_of(std::uint64_t word, Dice dice = {}) {
  return dice.with(std::uint32_t(word)).with(std::uint32_t(word >> 32));
}

// How rain or snow is drawn.
struct Particles {
  double speed = 0;       // Metres a second, downwards.
  double dense_rate = 0;  // At which half of the cells have one.
  float radius = 0, opacity = 0;
};
constexpr Particles kDrops{7, 8, 0.001F, 0.4F}, kFlakes{1, 1, 0.005F, 0.9F};

Precipitation precipitation(const Particles& kind, double rate, const Vec3d& wind, const Camera& camera,
                            Dice dice) {
  // Each shell is this much wider than the last. A camera with no exposure is taken to have this one.
  constexpr double kNearest = 1.5, kWidening = 1.35, kUsualExposure = 0.005;
  const Vec3d velocity = wind - Vec3d{0, 0, kind.speed};
  const double exposure = camera.shutter.exposure > 0 ? camera.shutter.exposure : kUsualExposure;
  Precipitation result{float(rate / (rate + kind.dense_rate)), kind.radius, kind.opacity,
                       cast<float>((velocity - camera.velocity.linear) * exposure), dice};
  double cell = kNearest / Precipitation::kRadius;
  Mat3d axes;
  for (Precipitation::Shell& shell : result.shells) {
    axes = axes * rotation_of({0.5, 0.7, 0.3});
    const Vec3d eye = axes * (camera.pose.position - velocity * camera.time) * (1 / cell);
    const Vec3d home{std::floor(eye.x), std::floor(eye.y), std::floor(eye.z)};
    shell = {float(cell), cast<float>(axes), cast<std::uint32_t>(cast<std::int64_t>(home)),
             cast<float>(eye - home)};
    cell *= kWidening;
  }
  return result;
}

Readout readout_of(const Camera& camera) {
  const Shutter& shutter = camera.shutter;
  return {cast<float>(camera.pose.rotation), cast<float>(camera.velocity.angular),
          float(-(shutter.across + shutter.down) / 2), float(shutter.across / camera.size.width),
          float(shutter.down / camera.size.height)};
}

// Where the lens forms no image, one from further in.
PixelRay nearest_ray(const Optics& optics, const Lens& lens, double u, double v) {
  constexpr int kSteps = 50;
  for (int step = kSteps; step > 0; --step) {
    const double share = double(step) / kSteps;
    if (const auto ray = optics.ray(std::lerp(lens.cx, u, share), std::lerp(lens.cy, v, share))) return *ray;
  }
  return {{}, {0, 0, 1}};
}

}  // namespace

std::vector<Vec3f> corner_rays(const Camera& camera) {
  constexpr int kCells = PixelEffects::kCells;
  const Optics optics = camera.optics();
  std::vector<Vec3f> corners;
  for (int row = 0; row <= kCells; ++row) {
    for (int column = 0; column <= kCells; ++column) {
      const PixelRay ray = nearest_ray(optics, camera.lens, double(camera.size.width) * column / kCells,
                                       double(camera.size.height) * row / kCells);
      corners.push_back(
          cast<float>(camera.lens.model == LensModel::orthographic ? ray.origin : ray.direction));
    }
  }
  return corners;
}

PixelEffects pixel_effects(const Plan& plan, const Camera& camera) {
  const Weather& weather = plan.weather;
  const Vec3f daylight = plan.light.is_on ? plan.light.on_surface({0, 0, 1}) : Vec3f{1, 1, 1};
  const Dice dice = dice_of(plan.seed);
  PixelEffects effects{.readout = readout_of(camera),
                       .cells_per_column = float(PixelEffects::kCells) / float(camera.size.width),
                       .cells_per_row = float(PixelEffects::kCells) / float(camera.size.height),
                       .pixel = float(1 / camera.lens.fx),
                       .is_parallel = camera.lens.model == LensModel::orthographic,
                       .light = plan.light,
                       .extinction = float(fog_extinction(weather) + precipitation_extinction(weather)),
                       .airlight = linear_of(weather.colour) * daylight,
                       .particle_light = daylight * 0.85F};
  if (effects.is_parallel) return effects;
  effects.rain = precipitation(kDrops, weather.rain, weather.wind, camera, dice.with(0));
  effects.snow = precipitation(kFlakes, weather.snow, weather.wind, camera, dice.with(1));
  return effects;
}

RayEffects ray_effects(const Plan& plan, std::size_t index, const Camera& camera) {
  // The share of what the air stops that is taken for a surface, and within how many metres.
  constexpr Clutter kFog{0.25F, 8}, kPrecipitation{0.5F, 20};
  const Lidar& lidar = plan.drive.lidars[index];
  const auto fog = float(fog_extinction(plan.weather)),
             falling = float(precipitation_extinction(plan.weather));
  const auto microseconds = std::uint64_t(std::llround(camera.time * 1e6));
  return {.readout = readout_of(camera),
          .fx = float(camera.lens.fx),
          .fy = float(camera.lens.fy),
          .cx = float(camera.lens.cx),
          .cy = float(camera.lens.cy),
          .rotation = cast<float>(range_camera(lidar).pose.rotation),
          .eye = cast<float>(lidar.eye),
          .least_range = float(lidar.least_range),
          .most_range = float(lidar.most_range),
          .extinction = fog + falling,
          .fog = {kFog.rate * fog, kFog.reach},
          .precipitation = {kPrecipitation.rate * falling, kPrecipitation.reach},
          .dice = dice_of(microseconds, dice_of(plan.seed).with(std::uint32_t(2 + index)))};
}

NearBox near_box(const Vec3d& size, const Rigid& pose, const Velocity& velocity, const Camera& camera) {
  return {cast<float>(transposed(pose.rotation)), cast<float>(pose.position - camera.pose.position),
          cast<float>(velocity.linear - camera.velocity.linear), cast<float>(size * 0.5)};
}

}  // namespace msp::simulate
