#include "train/matching.h"

#include <gtest/gtest.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "support/errors.h"

namespace msp {
namespace {

// The scene is a ball, centred on the origin, in a cubic room. Both are covered in blotches.
constexpr double kBall = 1, kWall = 4;
constexpr ImageSize kSize{160, 120};
constexpr Lens kPinhole{140, 140, 80, 60};

double blotches(const Vec3d& point) {
  const Vec3d p = point * 5.0 + Vec3d{100.3, 100.3, 100.3};
  double sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    std::uint64_t hash = 0;
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double cell = std::floor(p[axis]) + (corner >> axis & 1);
      weight *= 1 - std::abs(p[axis] - cell);
      hash = (hash + std::uint64_t(std::int64_t(cell))) * 0x9e3779b97f4a7c15;
      hash ^= hash >> 29;
    }
    sum += weight * double(hash % 256);
  }
  return sum;
}

Vec3d first_surface(const Vec3d& from, const Vec3d& along) {
  const double nearest = -dot(from, along), square = nearest * nearest - dot(from, from) + kBall * kBall;
  if (nearest > 0 && square > 0) return from + along * (nearest - std::sqrt(square));
  double distance = HUGE_VAL;
  for (int axis = 0; axis < 3; ++axis)
    distance = std::min(distance, (std::copysign(kWall, along[axis]) - from[axis]) / along[axis]);
  return from + along * distance;
}

bool is_on_ball(const Vec3d& p) { return length(p) < 2 * kBall; }

double distance_from_scene(const Vec3d& p) {
  return std::abs(is_on_ball(p) ? length(p) - kBall : max_element(max(p, p * -1.0)) - kWall);
}

// `paint` takes a ray's start and direction.
template <class Paint>
Image picture(const Camera& camera, const Paint& paint) {
  Image image{camera.size.width, camera.size.height};
  const Optics optics = camera.optics();
  for (std::uint32_t y = 0; y < image.height; ++y) {
    for (std::uint32_t x = 0; x < image.width; ++x) {
      const PixelRay ray = optics.ray(x + 0.5, y + 0.5).value();
      image.pixels.push_back(
          paint(camera.point_at(ray, 0), normalised(ray.direction * camera.pose.rotation)));
    }
  }
  return image;
}

// The ball is red, and the room blue.
Rgba8 colour_at(const Vec3d& p) {
  const auto level = std::uint8_t(blotches(p));
  return is_on_ball(p) ? Rgba8{255, level, 0} : Rgba8{0, level, 255};
}

// From an arc about the ball, `step` radians apart.
std::vector<Photo> photos_around(int count, double step, const Lens& lens = kPinhole,
                                 ImageSize size = kSize) {
  std::vector<Photo> photos;
  for (int i = 0; i < count; ++i) {
    const Vec3d eye{3 * std::sin(i * step), 0.5 + std::sin(2 * i * step), 3 * std::cos(i * step)};
    const Camera camera{size, lens, Pose::look_at(eye, {}, {0, -1, 0})};
    const auto paint = [](const Vec3d& from, const Vec3d& along) {
      return colour_at(first_surface(from, along));
    };
    photos.push_back({std::to_string(i), camera, std::make_shared<const Image>(picture(camera, paint))});
  }
  return photos;
}

double share_within(const std::vector<SeedPoint>& points, double distance) {
  const auto is_near = [&](const SeedPoint& point) { return distance_from_scene(point.position) < distance; };
  return double(std::ranges::count_if(points, is_near)) / double(points.size());
}

std::ptrdiff_t count_on_ball(const std::vector<SeedPoint>& points) {
  return std::ranges::count_if(points, is_on_ball, &SeedPoint::position);
}

TEST(Matching, PointsLieOnTheSurfacesAndHaveTheirColours) {
  const std::vector<SeedPoint> points = match_points(photos_around(6, 0.12), {});
  EXPECT_GT(count_on_ball(points), 500);
  EXPECT_GT(std::ssize(points) - count_on_ball(points), 500);
  // A pixel of parallax between neighbours is 0.07 on the ball, and 0.7 on the far wall.
  EXPECT_GT(share_within(points, 0.05), 0.75);
  EXPECT_GT(share_within(points, 0.3), 0.95);
  const auto has_its_colour = [](const SeedPoint& point) {
    return point.colour.r == colour_at(point.position).r;
  };
  EXPECT_GT(double(std::ranges::count_if(points, has_its_colour)), 0.95 * double(points.size()));
}

TEST(Matching, WorksThroughEveryKindOfLens) {
  const std::pair<Lens, ImageSize> cases[] = {
      {{140, 130, 70, 65, LensModel::opencv, {-0.2, 0.05, 0.01, -0.01}}, kSize},
      {{60, 60, 80, 60, LensModel::fisheye, {0.03}}, kSize},
      {{80, 80, 80, 60, LensModel::eucm, {0.6, 1.1}}, kSize},
      {panorama({320, 160}), {320, 160}},
      {{40, 40, 80, 60, LensModel::orthographic}, kSize}};
  for (const auto& [lens, size] : cases) {
    SCOPED_TRACE(name_of(lens.model));
    const std::vector<SeedPoint> points = match_points(photos_around(5, 0.15, lens, size), {});
    EXPECT_GT(points.size(), 800U);
    EXPECT_GT(share_within(points, 0.3), 0.9);
  }
}

TEST(Matching, UnitsAndOriginDoNotMatter) {
  const std::vector<Photo> photos = photos_around(4, 0.12);
  const auto expected = double(match_points(photos, {}).size());
  for (const double scale : {1e-4, 1e3}) {
    const Vec3d origin = Vec3d{5e5, 5e6, 100} * scale;
    std::vector<Photo> moved = photos;
    for (Photo& photo : moved) photo.camera.pose.position = photo.camera.pose.position * scale + origin;
    std::vector<SeedPoint> points = match_points(moved, {});
    for (SeedPoint& point : points) point.position = (point.position - origin) * (1 / scale);
    EXPECT_NEAR(double(points.size()), expected, 0.01 * expected);
    EXPECT_GT(share_within(points, 0.3), 0.95);
  }
}

TEST(Matching, VideoIsMatchedAcrossFramesThatAreFarEnoughApart) {
  const std::vector<SeedPoint> points =
      match_points(photos_around(40, 0.006, kPinhole.scaled(0.5, 0.5), {80, 60}), {});
  EXPECT_GT(count_on_ball(points), 1000);
  EXPECT_GT(share_within(points, 0.3), 0.85);
}

TEST(Matching, LongSurveyIsCoveredFromEndToEndAndEachPhotoIsDecodedOnce) {
  constexpr int kPhotos = 300;
  constexpr double kHeight = 3, kSpacing = 0.4;
  std::atomic<int> decoded = 0;
  std::vector<Photo> photos;
  for (int i = 0; i < kPhotos; ++i) {
    // Names say nothing of places.
    const Camera camera{{40, 24}, {40, 40, 20, 12}, {{}, {(i * 77 % kPhotos) * kSpacing, 0, -kHeight}}};
    photos.push_back({std::to_string(i), camera, [&decoded, camera] {
                        ++decoded;
                        return picture(camera, [](const Vec3d& from, const Vec3d& along) {
                          return colour_at(from + along * (kHeight / along.z) + Vec3d{9, 0, 0});
                        });
                      }});
  }
  const std::vector<SeedPoint> points = match_points(photos, {});
  EXPECT_EQ(decoded, kPhotos);
  std::vector<int> counts(10);
  for (const auto& [position, colour] : points) {
    if (std::abs(position.z) < 0.03 * kHeight)
      ++counts[std::clamp(int(position.x / (kPhotos * kSpacing) * 10), 0, 9)];
  }
  EXPECT_GT(std::ranges::min(counts), 0.08 * double(points.size()));
  EXPECT_GT(points.size(), 10U * kPhotos);
}

TEST(Matching, TransparentPixelsGiveNoPoints) {
  std::vector<Photo> photos = photos_around(5, 0.12);
  for (Photo& photo : photos) {
    Image image = load_photo(photo, 1);
    for (Rgba8& pixel : image.pixels) pixel.a = pixel.b;
    photo.source = std::make_shared<const Image>(image);
  }
  const std::vector<SeedPoint> points = match_points(photos, {});
  EXPECT_GT(points.size(), 300U);
  EXPECT_EQ(count_on_ball(points), 0);
  EXPECT_TRUE(std::ranges::all_of(points, [](const SeedPoint& point) { return point.colour.a == 255; }));
}

TEST(Matching, NothingIsMadeUpWhereDepthCannotBeKnown) {
  EXPECT_TRUE(match_points({}, {}).empty());
  EXPECT_TRUE(match_points(photos_around(1, 0.1), {}).empty());
  EXPECT_TRUE(match_points(photos_around(4, 0), {}).empty());
  EXPECT_TRUE(match_points(photos_around(4, 0.1, {1, 1, 0.5, 0.5}, {1, 1}), {}).empty());
  // Each photo is of a different place from the one that its pose says.
  std::vector<Photo> photos = photos_around(5, 0.12), others = photos_around(5, 1.25);
  for (std::size_t i = 0; i < photos.size(); ++i) photos[i].source = others[i].source;
  EXPECT_LT(match_points(photos, {}).size(), 50U);
}

TEST(Matching, ThreadsDoNotChangeThePoints) {
  const std::vector<Photo> photos = photos_around(4, 0.12);
  const std::vector<SeedPoint> alone = tbb::task_arena(1).execute([&] { return match_points(photos, {}); });
  EXPECT_TRUE(std::ranges::equal(alone, match_points(photos, {}), [](const SeedPoint& a, const SeedPoint& b) {
    return length(a.position - b.position) == 0 && a.colour == b.colour;
  }));
}

TEST(Matching, CanBeCancelled) {
  const Monitor monitor({}, [](const char*, std::uint64_t done, std::uint64_t) { return done < 2; });
  EXPECT_TRUE(test::fails_with(Status::cancelled, "matching photos",
                               [&] { match_points(photos_around(4, 0.12), monitor); }));
}

}  // namespace
}  // namespace msp
