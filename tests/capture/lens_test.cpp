#include <fmt/format.h>

#include <cstdlib>
#include <numbers>

#include "capture/colmap.h"
#include "capture/fixtures.h"
#include "reference/lenses.h"

namespace msp::test {
namespace {

using reference::ColmapLens;

class ColmapLenses : public testing::TestWithParam<ColmapLens> {
 protected:
  // Through a file, whose photo is half the size that it states if `downscale` is 2.
  Camera read(bool binary, std::uint32_t downscale = 1) const {
    Model model;
    model.cameras = {{1, GetParam().id, GetParam().name, 64, 48, GetParam().parameters}};
    model.views = {{{1, 0, 0, 0, 0, 0, 0}, 1, "a.jpg", 0}};
    const TempFolder folder;
    model.write(folder / "sparse", binary);
    model.write_photos(folder / "images", downscale);
    return open(folder.path()).capture.photos.at(0).camera;
  }

  // Calls check(u, v, a point that lands there) all over the image.
  static void for_each_point(const Camera& camera, const std::function<void(double, double, Vec3d)>& check) {
    const Optics optics = camera.optics();
    for (int row = 0; row <= 8; ++row) {
      for (int column = 0; column <= 8; ++column) {
        const double u = (0.01 + 0.122 * column) * camera.size.width,
                     v = (0.01 + 0.122 * row) * camera.size.height;
        const std::optional<PixelRay> ray = optics.ray(u, v);
        if (!ray) FAIL() << "no ray at " << u << ", " << v;
        check(u, v, ray->origin + ray->direction * (1.0 + column));
      }
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, ColmapLenses, testing::ValuesIn(reference::colmap_lenses()),
                         [](const auto& test) { return test.param.name; });

TEST_P(ColmapLenses, ApplyEveryCoefficientBothWaysAndScaleWithThePhoto) {
  for (const std::uint32_t downscale : {1, 2}) {
    const Camera camera = read(downscale == 1, downscale);
    for_each_point(camera, [&](double u, double v, const Vec3d& p) {
      const auto [true_u, true_v] = GetParam()({p.x, p.y, p.z});
      EXPECT_LT(std::hypot(true_u / downscale - u, true_v / downscale - v), 1e-6) << u << ", " << v;
      const LensSample<double> at = camera.optics().project(p);
      EXPECT_LT(std::hypot(at.u - u, at.v - v), 1e-6) << u << ", " << v;
    });
  }
}

TEST_P(ColmapLenses, SurviveBeingWritten) {
  const TempFolder folder;
  const Camera camera = read(true);
  write_colmap_model(folder.path(), std::vector<Photo>{{"a.jpg", camera}}, {});
  EXPECT_EQ(read_colmap_photos({folder.path()}, Monitor()).at(0).camera.lens, camera.lens);
}

// COLMAP drops the points whose observations are not where it projects them.
TEST_P(ColmapLenses, ProjectAsColmapItselfDoes) {
  // NOLINTBEGIN(bugprone-command-processor, concurrency-mt-unsafe): fixed commands, on one thread.
  if (std::system("command -v colmap >/dev/null") != 0) GTEST_SKIP() << "needs COLMAP on the PATH";
  const TempFolder folder;
  std::string points, observations, from_behind;
  const Camera camera = read(true);
  int count = 0;
  for_each_point(camera, [&](double u, double v, const Vec3d& p) {
    if (p.z < 0.01) return;
    // The first is a tenth of a pixel off, to show that it looks.
    observations += fmt::format("{} {} {} ", count == 0 ? u + 0.1 : u, v, count + 1);
    const LensSample<double> other = camera.optics().project(p + Vec3d{0, 0, 1});
    from_behind += fmt::format("{} {} {} ", other.u, other.v, count + 1);
    points += fmt::format("{} {} {} {} 0 0 0 0 1 {} 2 {}\n", count + 1, p.x, p.y, p.z, count, count);
    ++count;
  });
  observations.pop_back();
  from_behind.pop_back();
  write_bytes(folder / "cameras.txt",
              fmt::format("1 {} 64 48 {}\n", GetParam().name, fmt::join(GetParam().parameters, " ")));
  write_bytes(folder / "images.txt", fmt::format("1 1 0 0 0 0 0 0 1 a.jpg\n{}\n2 1 0 0 0 0 0 1 1 b.jpg\n{}\n",
                                                 observations, from_behind));
  write_bytes(folder / "points3D.txt", points);
  const std::string command = fmt::format(
      "cd '{}' && mkdir out && colmap point_filtering --input_path . --output_path out --max_reproj_error "
      "1e-4 "
      "--min_tri_angle 0 >log 2>&1",
      folder.path().string());
  const bool has_run = std::system(command.c_str()) == 0;
  // NOLINTEND(bugprone-command-processor, concurrency-mt-unsafe)
  if (!has_run && GetParam().id > 10) GTEST_SKIP() << "this COLMAP is older than the model";
  ASSERT_TRUE(has_run) << read_bytes(folder / "log");
  EXPECT_EQ(read_colmap_points({folder / "out"}, Monitor()).size(), count - 1);
}

TEST(Lenses, ThatFoldBackNeverShowWhatLiesBeyondTheFold) {
  // The radius peaks 45 degrees out, and is back at the axis by 60.
  const Optics optics({50, 50, 32, 24, LensModel::opencv, {-1.0 / 3}}, {64, 48});
  double last = 32;
  for (int degrees = 1; degrees < 90; ++degrees) {
    const double u = optics.project({std::tan(degrees * std::numbers::pi / 180), 0, 1}).u;
    EXPECT_GT(u, last) << degrees;
    last = u;
  }
  EXPECT_TRUE(optics.ray(64, 24));
  EXPECT_FALSE(optics.ray(64, 48));
}

}  // namespace
}  // namespace msp::test
