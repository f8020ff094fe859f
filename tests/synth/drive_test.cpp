#include "synth/drive.h"

#include <gmock/gmock.h>

#include <numbers>
#include <set>

#include "support/errors.h"
#include "synth/captures.h"
#include "synth/shapes.h"
#include "synth/timed_rays.h"

namespace msp::test {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Le;

constexpr DriveOptions kSmall{.length = 20, .size = {96, 64}, .beams = 16, .azimuth_degrees = 1};

// How far a point is outside an actor's box. It is negative within.
double outside(const Actor& actor, const Vec3d& point, double time) {
  const Vec3d own = actor.track.at(time).to_body(point);
  return max_element(max(own, own * -1.0) - actor.size * 0.5);
}

// A white pole 5 m to the left of a camera that passes it at 20 m/s, and so crosses 800 pixels a second.
Image passing_pole(const Shutter& shutter) {
  const Camera camera{.size = {80, 41},
                      .lens = {200, 200, 40, 20.5},
                      .pose = Pose::look_at({}, {0, 0, 1}, synth::kUp),
                      .shutter = shutter,
                      .velocity = {{20, 0, 0}}};
  return synth::trace_timed_photo(camera, [](const synth::TimedRay& timed) {
    const bool is_hit =
        synth::Drum{0.1, 0.1, 9}.hit({timed.ray.origin - Vec3d{0, 0, 5}, timed.ray.direction}).has_value();
    return is_hit ? Rgba8{255, 255, 255} : Rgba8{};
  });
}

struct Profile {
  double width = 0, middle = 0;
};
Profile profile_of(const Image& image, std::size_t row) {
  double sum = 0, first = 0;
  for (std::size_t x = 0; x < image.width; ++x) {
    const double level = image.pixels[row * image.width + x].r / 255.0, u = double(x) + 0.5;
    sum += level;
    first += level * u;
  }
  return {sum, first / sum};
}

TEST(TimedPhoto, PoleBesideTheRoadLeansByTheDistanceDrivenDuringReadout) {
  for (const double readout : {0.03, -0.03, 0.0}) {
    const Image image = passing_pole({.down = readout});
    const double lean = 800 * readout * 40 / 41;
    EXPECT_NEAR(profile_of(image, 0).middle, 40 + lean / 2, 0.15);
    EXPECT_NEAR(profile_of(image, 20).middle, 40, 0.15);
    EXPECT_NEAR(profile_of(image, 40).middle, 40 - lean / 2, 0.15);
  }
}

TEST(TimedPhoto, ReadoutAlongTheMotionNarrowsOrWidensThePole) {
  // The readout crosses 80 pixels in 0.04 s, against the pole's 32.
  EXPECT_NEAR(profile_of(passing_pole({.across = 0.04}), 20).width, 8 / 1.4, 0.2);
  EXPECT_NEAR(profile_of(passing_pole({.across = -0.04}), 20).width, 8 / 0.6, 0.2);
}

TEST(TimedPhoto, ExposureSpreadsThePoleEvenlyOverItsPath) {
  const Image image = passing_pole({.exposure = 0.008});
  for (std::size_t x = 0; x < 80; ++x) {
    // The pole is 8 pixels wide, and moves by 6.4. A pixel has nine samples.
    const double covered = clamp(0.5 + (4 - abs(double(x) + 0.5 - 40)) / 6.4, 0.0, 1.0);
    EXPECT_NEAR(image.pixels[20 * image.width + x].r / 255.0, covered, 1.0 / 9) << x;
  }
}

TEST(SyntheticDrive, SeedDecidesPhotosAndSweeps) {
  DriveOptions other = kSmall;
  other.seed = 1;
  const Capture a = SyntheticDrive(kSmall).capture(), b = SyntheticDrive(kSmall).capture();
  const Capture c = SyntheticDrive(other).capture();
  ASSERT_EQ(a.photos.size(), 5 * 12);
  ASSERT_EQ(a.sweeps.size(), 12);
  EXPECT_EQ(a.drive->fault(), "");
  EXPECT_TRUE(load_photo(a.photos[3], 1).pixels == load_photo(b.photos[3], 1).pixels);
  EXPECT_FALSE(load_photo(a.photos[3], 1).pixels == load_photo(c.photos[3], 1).pixels);
  const auto probe = [](const Capture& capture) { return capture.sweeps[3].read().at(100).position.x; };
  EXPECT_EQ(probe(a), probe(b));
  EXPECT_NE(probe(a), probe(c));
}

TEST(SyntheticDrive, PhotoIsCloseToTheMeanOfLargerOnesAtManyInstants) {
  constexpr int kInstants = 8;
  const SyntheticDrive synthetic({.length = 20});
  // A piece of a side camera's photo, where things move furthest.
  Camera camera = synthetic.drive().camera(4, 0.5);
  camera.size = {64, 48};
  camera.lens.cx = 32;
  camera.lens.cy = 60;
  camera.shutter.down = 0;
  const Image photo = synthetic.photo(camera);
  std::vector<double> mean(photo.pixels.size());
  for (int instant = 0; instant < kInstants; ++instant) {
    Camera still = camera.resized({128, 96});
    still.time += ((instant + 0.5) / kInstants - 0.5) * camera.shutter.exposure;
    still.pose = synthetic.drive().camera(4, still.time).pose;
    still.shutter = {};
    const Image sharp = shrunk(synthetic.photo(still), camera.size);
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += sharp.pixels[i].r / double(kInstants);
  }
  double squares = 0;
  for (std::size_t i = 0; i < mean.size(); ++i) squares += std::pow(photo.pixels[i].r - mean[i], 2);
  const double psnr = 10 * std::log10(255 * 255 * double(mean.size()) / squares);
  EXPECT_GT(psnr, 40);
}

TEST(SyntheticDrive, LabelledPixelsLieInTheirActorsBoxesWhenTheirRowsAreRead) {
  const SyntheticDrive synthetic(kSmall);
  std::set<std::string> roles;
  double worst = 0, worst_untimed = 0;
  for (const Photo& photo : synthetic.capture().photos) {
    if (*photo.frame % 4 != 0) continue;
    const Camera& camera = photo.camera;
    const auto [depths, labels] = synthetic.geometry(camera);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (labels[i] == 0) continue;
      const Actor& actor = synthetic.drive().actors.at(labels[i] - 1);
      const std::size_t row = i / 96;
      const double u = double(i % 96) + 0.5, v = double(row) + 0.5, later = 0.03 * (v / 64 - 0.5);
      const Vec3d own = Vec3d{(u - 48) / camera.lens.fx, (v - 32) / camera.lens.fy, 1} * double(depths[i]);
      const Camera then = synthetic.drive().camera(photo.sensor, camera.time + later);
      worst = max(worst, outside(actor, then.pose.rigid()(own), then.time));
      worst_untimed = max(worst_untimed, outside(actor, camera.pose.rigid()(own), camera.time));
      roles.insert(actor.name.substr(0, actor.name.find('_')));
    }
  }
  EXPECT_LT(worst, 0.005);
  EXPECT_GT(worst_untimed, 0.05);
  EXPECT_THAT(roles, testing::ElementsAre("leading", "oncoming", "overtaking", "parked", "walker"));
}

TEST(SyntheticDrive, ActorThatIsLeftOutTakesItsShadowWithIt) {
  const SyntheticDrive synthetic(kSmall);
  const Vec3d car = synthetic.drive().actors[0].track.at(0).position;
  const Camera above{{48, 48}, {48, 48, 24, 24}, Pose::look_at(car + Vec3d{0, 0, 6}, car, {1, 0, 0})};
  const std::array<std::uint32_t, 1> body{1};
  const auto with = synthetic.geometry(above), without = synthetic.geometry(above, body);
  EXPECT_EQ(with.labels[24 * 48 + 24], 1);
  EXPECT_EQ(std::ranges::count(without.labels, 1), 0);
  EXPECT_NEAR(without.depths[24 * 48 + 24], car.z + 6, 1e-4);
  // From further off, the car hides less of the road.
  const Camera high{{48, 48}, {240, 240, 24, 24}, Pose::look_at(car + Vec3d{0, 0, 35}, car, {1, 0, 0})};
  const std::vector<std::uint16_t> labels = synthetic.geometry(high).labels;
  const Image dark = synthetic.photo(high), light = synthetic.photo(high, body);
  int shadowed = 0;
  for (std::size_t i = 0; i < labels.size(); ++i)
    shadowed += labels[i] == 0 && dark.pixels[i].g + 25 < light.pixels[i].g;
  EXPECT_GT(shadowed, 10);
}

TEST(SyntheticDrive, LidarPointsLieOnTheRoadAndOnActorsAtTheirOwnTimes) {
  const SyntheticDrive synthetic(kSmall);
  const Sweep sweep = synthetic.capture().sweeps[6];
  const Lidar& lidar = synthetic.drive().lidars[0];
  const auto [points, labels] = synthetic.sweep(6);
  double squares = 0, on_road = 0, worst = 0, worst_untimed = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto [position, time] = in_world(points[i], sweep, lidar);
    ASSERT_THAT(points[i].intensity, AllOf(Ge(0.05), Le(1)));
    if (labels[i] != 0) {
      const Actor& actor = synthetic.drive().actors.at(labels[i] - 1);
      worst = max(worst, outside(actor, position, time));
      worst_untimed =
          max(worst_untimed, outside(actor, sweep.pose(cast<double>(points[i].position)), sweep.time));
    } else if (points[i].beam == 15) {
      squares += std::pow(position.z / std::sin(lidar.elevations[15]), 2);
      ++on_road;
    }
  }
  EXPECT_LT(worst, 0.045);
  EXPECT_GT(worst_untimed, 0.1);
  ASSERT_GT(on_road, 200);
  EXPECT_NEAR(std::sqrt(squares / on_road), 0.015, 0.002);
}

TEST(SyntheticDrive, LidarDropsSomeRaysThatMeetSurfacesWithinItsRange) {
  const SyntheticDrive synthetic(kSmall);
  const Lidar& lidar = synthetic.drive().lidars[0];
  const Camera camera = synthetic.drive().lidar_camera(0, 0);
  const std::vector<float> depths = synthetic.geometry(camera).depths;
  double near = 0, dropped = 0;
  for (const LidarRay& ray : rays_of(synthetic.sweep(0).points, lidar)) {
    const float depth = depths[std::size_t(ray.v) * camera.size.width + std::size_t(ray.u)];
    near += depth > 0 && depth < 50;
    dropped += depth > 0 && depth < 50 && ray.range == 0;
  }
  EXPECT_THAT(dropped / near, AllOf(Ge(0.03), Le(0.3)));
}

TEST(SyntheticDrive, LongDriveKeepsItsSpeedItsDistanceAndItsTraffic) {
  const SyntheticDrive synthetic({.length = 5000, .frame_rate = 2, .cameras = 1, .size = {64, 16}});
  const Drive& drive = synthetic.drive();
  EXPECT_EQ(drive.fault(), "");
  EXPECT_NEAR(drive.ego.keys.back().pose.position.x, 5000, 30);
  for (std::size_t frame = 0; frame < drive.frames.size(); frame += 7) {
    const double time = drive.frames[frame];
    ASSERT_THAT(length(drive.ego.velocity(time).linear), AllOf(Ge(15), Le(20)));
    std::vector<Vec3d> places{drive.ego.at(time).position};
    for (const Actor& actor : drive.actors) {
      if (!actor.is_there(time)) continue;
      for (const Vec3d& place : places) ASSERT_GT(outside(actor, place, time), 0.3) << actor.name;
      places.push_back(actor.track.at(time).position);
    }
    ASSERT_THAT(places.size(), AllOf(Ge(10), Le(60)));
    const std::vector<float> depths = synthetic.geometry(drive.camera(0, time)).depths;
    // The row just above the horizon is closed in by houses, but for the odd garden.
    ASSERT_GT(
        std::count_if(&depths[7 * 64], &depths[8 * 64], [](float depth) { return depth > 0 && depth < 400; }),
        56);
  }
}

TEST(SyntheticDrive, LogOpensAsTheCaptureThatItWasInMemory) {
  constexpr DriveOptions kTiny{.length = 7, .cameras = 4, .size = {48, 32}, .beams = 8, .azimuth_degrees = 2};
  const TempFolder folder;
  synthesise_drive(folder / "a/log", kTiny, Monitor());
  synthesise_drive(folder / "b/log", kTiny, Monitor());
  EXPECT_TRUE(contents_of(folder / "a/log") == contents_of(folder / "b/log"));

  const Capture read = open_capture(folder / "a/log", Monitor()), made = SyntheticDrive(kTiny).capture();
  ASSERT_EQ(read.photos.size(), 16);
  for (const Photo& photo : read.photos) {
    const Camera truth = made.drive->camera(photo.sensor, made.drive->frames.at(photo.frame.value()));
    EXPECT_NEAR(photo.camera.time, truth.time, 1e-6);
    EXPECT_LT(length(photo.camera.pose.position - truth.pose.position), 1e-3);
    EXPECT_LT(length(photo.camera.pose.rotation.z - truth.pose.rotation.z), 1e-5);
    EXPECT_LT(length(photo.camera.velocity.linear - truth.velocity.linear), 1e-2);
    EXPECT_EQ(photo.camera.shutter.down, 0.03);
    EXPECT_NEAR(photo.camera.lens.cx, 24, 1e-6);
  }
  ASSERT_EQ(read.drive->actors.size(), made.drive->actors.size());
  for (std::size_t index = 0; index < made.drive->actors.size(); ++index) {
    const Actor &actor = read.drive->actors[index], &truth = made.drive->actors[index];
    EXPECT_EQ(actor.name, truth.name);
    EXPECT_LT(length(actor.track.at(0.15).position - truth.track.at(0.15).position), 1e-3) << truth.name;
  }
  const auto last_point = [](const Capture& capture) {
    const Sweep& sweep = capture.sweeps.at(2);
    const std::vector<LidarPoint> points = sweep.read();
    const auto order = [](const LidarPoint& point) { return std::pair(point.beam, point.position.x); };
    return in_world(std::ranges::max(points, {}, order), sweep, capture.drive->lidars.at(0)).position;
  };
  EXPECT_LT(length(last_point(read) - last_point(made)), 1e-3);
}

TEST(SyntheticDrive, ImpossibleOptionsAreRefused) {
  const auto refuses = [](const DriveOptions& options, const char* cause) {
    EXPECT_TRUE(fails_with(Status::argument, cause, [&] { SyntheticDrive{options}; }));
  };
  refuses({.length = NAN}, "length");
  refuses({.length = 1e9}, "length");
  refuses({.length = 50'000, .frame_rate = 100}, "frames");
  refuses({.frame_rate = 0}, "frame rate");
  refuses({.cameras = 7}, "cameras");
  refuses({.size = {0, 5}}, "pixels");
  refuses({.beams = 0}, "beams");
  refuses({.azimuth_degrees = 1e-9}, "azimuth");
}

}  // namespace
}  // namespace msp::test
