// Scenes past the limits of floats and of 32-bit sizes.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "interchange/formats.h"
#include "render/renderer.h"
#include "scene/fixtures.h"
#include "scene/paging.h"
#include "support/files.h"

namespace msp::test {
namespace {

constexpr float kOpacity = 0.75F, kGrey = 0.5F, kRed = 1;

// Small grey splats a unit apart in a plane of constant z, then a large red one in front of their middle.
struct Grid {
  std::uint64_t count, columns;
  int sh_degree;
  Vec3d corner;

  Vec3d middle(double z) const { return corner + Vec3d{double(columns) / 2, double(columns) / 2, z}; }

  Splat splat(std::uint64_t id) const {
    const std::uint64_t y = id / columns, x = id % columns;
    Splat splat{.position = corner + Vec3d{double(x), double(y), 0},
                .log_scale = {-3, -3, -3},
                .opacity = std::log(kOpacity / (1 - kOpacity)),
                .rotation = {1, float(x), float(y), 0}};
    for (int k = 1; k < sh_coefficients(sh_degree); ++k) {
      splat.sh[k] = Vec3f{1, -1, 0.5F} * (float((id + k) % 1009) / 8192);
    }
    if (id == count - 1) {
      splat.position = middle(-1);
      splat.log_scale = Vec3f{1, 1, 1} * std::log(float(columns) / 64);
      splat.sh[0].x = (kRed - kGrey) / 0.28209479F;
    }
    return splat;
  }

  std::uint64_t id_at(const Vec3d& position) const {
    const Vec3d local = position - corner;
    return local.z < 0 ? count - 1 : std::uint64_t(local.y) * columns + std::uint64_t(local.x);
  }

  void save(const std::filesystem::path& file) const {
    std::vector<Placement> placements(count);
    for (std::uint64_t id = 0; id < count; ++id) {
      const Splat made = splat(id);
      placements[id] = {made.position, made.log_scale.x};
    }
    const PageStore scene({.sh_degree = sh_degree},
                          make_pages(placements, [&](std::size_t id) { return splat(id); }));
    save_scene(scene, file, {}, {});
  }

  // Sees every splat, with the last one at the centre of the centre pixel.
  Camera camera() const {
    const auto pixels = std::uint32_t(columns / 4 + 1);
    const double side = pixels;
    return {{pixels, pixels},
            Lens{0.9 * side, 0.9 * side, side / 2, side / 2},
            {.position = middle(-double(columns))}};
  }
};

void expect_each_splat_once(const SceneSource& scene, const Grid& grid) {
  ASSERT_EQ(scene.summary().splats, grid.count);
  std::vector<bool> seen(grid.count);
  for (std::uint64_t tile = 0; tile < scene.summary().tiles; ++tile) {
    std::vector<Splat> found, expected;
    for (const Page& page : scene.read_tile(tile, WithOptimiser::no)) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
        const std::uint64_t id = grid.id_at(found.emplace_back(page.splat(lane)).position);
        expected.push_back(grid.splat(id));
        seen.at(id) = true;
      }
    }
    ASSERT_TRUE(same_splats(found, expected)) << "tile " << tile;
  }
  EXPECT_EQ(std::ranges::count(seen, true), grid.count);
}

std::vector<float> draw(const SceneSource& scene, const Camera& camera) {
  std::vector<float> colour(std::size_t{3} * camera.size.width * camera.size.height);
  const Device device = choose_device("cpu", {});
  Renderer(device, scene).render(camera, scene.summary().appearance, {.colour = colour.data()});
  return colour;
}

TEST(MapCoordinates, ASavedSceneDrawsAsItDoesAtTheOrigin) {
  const TempFolder folder;
  const auto draw_at = [&](const Vec3d& site) {
    const Grid grid{.count = 64 * 64 + 1, .columns = 64, .sh_degree = 1, .corner = site};
    grid.save(folder / "a.mscene");
    Camera camera = grid.camera();
    // Floats are half a unit apart at the site, so they would round this and the splats differently.
    camera.pose.position.y += 0.2;
    return draw(*open_scene(folder / "a.mscene", {}), camera);
  };
  const std::vector<float> home = draw_at({}), away = draw_at({500000.123, 5000000.456, 312.789});
  EXPECT_GT(std::ranges::max(home), kGrey);
  for (std::size_t i = 0; i < home.size(); ++i) ASSERT_NEAR(away[i], home[i], 1e-4) << "value " << i;
}

class Large : public testing::Test {
 protected:
  void SetUp() override {
    const char* wanted = std::getenv("MSP_LARGE_TESTS");
    if (wanted == nullptr || std::string_view(wanted) != "1") {
      GTEST_SKIP() << "needs up to 10 GiB of memory and 5 GiB of disk; set MSP_LARGE_TESTS=1";
    }
  }

  void round_trip_ply_just_over(std::uint64_t bytes) const {
    constexpr std::uint64_t kRowBytes = 62 * sizeof(float);
    // The whole of the last row lies past the mark.
    const Grid grid{.count = bytes / kRowBytes + 2, .columns = 4096, .sh_degree = 3};
    grid.save(folder_ / "a.ply");
    EXPECT_GT(std::filesystem::file_size(folder_ / "a.ply"), bytes + kRowBytes);
    expect_each_splat_once(*open_scene(folder_ / "a.ply", {}), grid);
  }

  TempFolder folder_;
};

TEST_F(Large, TheSplatAfterTwoToThe24IsSavedAndDrawnInFrontOfAllTheOthers) {
  const Grid grid{.count = (1 << 24) + 1, .columns = 4096, .sh_degree = 0};
  grid.save(folder_ / "a.mscene");
  const auto scene = open_scene(folder_ / "a.mscene", {});
  expect_each_splat_once(*scene, grid);
  const Page last = std::move(scene->read_tile(scene->summary().tiles - 1, WithOptimiser::no).back());
  ASSERT_EQ(grid.id_at(last.splat(last.record.count - 1).position), grid.count - 1);

  const std::vector<float> colour = draw(*scene, grid.camera());
  const float* centre = &colour[colour.size() / 2 - 1];
  EXPECT_NEAR(centre[0], std::lerp(kGrey, kRed, kOpacity), 1e-3);
  EXPECT_NEAR(centre[1], kGrey, 1e-3);
}

TEST_F(Large, APlyJustOverTwoGibibytesKeepsEverySplat) { round_trip_ply_just_over(1ULL << 31); }

TEST_F(Large, APlyJustOverFourGibibytesKeepsEverySplat) { round_trip_ply_just_over(1ULL << 32); }

}  // namespace
}  // namespace msp::test
