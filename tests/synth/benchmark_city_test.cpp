#include "synth/benchmark_city.h"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "render/renderer.h"
#include "support/errors.h"
#include "support/full_disk.h"
#include "synth/benchmark_city_capture.h"

namespace msp::test {
namespace {

std::vector<Splat> splats_of(const SceneSource& scene, std::initializer_list<std::uint64_t> tiles) {
  std::vector<Splat> splats;
  for (const std::uint64_t tile : tiles) {
    for (const Page& page : scene.read_tile(tile, WithOptimiser::no)) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane) splats.push_back(page.splat(lane));
    }
  }
  return splats;
}

std::array<double, 6> numbers(const Box& box) {
  return {box.min.x, box.min.y, box.min.z, box.max.x, box.max.y, box.max.z};
}

// Allows five standard errors.
void expect_moments(const std::vector<double>& values, double mean, double deviation) {
  const auto count = double(values.size());
  double sum = 0, squares = 0;
  for (const double value : values) {
    sum += value;
    squares += (value - mean) * (value - mean);
  }
  EXPECT_NEAR(sum / count, mean, 5 * deviation / std::sqrt(count));
  EXPECT_NEAR(std::sqrt(squares / count), deviation, 5 * deviation / std::sqrt(2 * count));
}

void expect_uniform(const std::vector<double>& values, double low, double high) {
  expect_moments(values, (low + high) / 2, (high - low) / std::sqrt(12));
  EXPECT_GE(std::ranges::min(values), low - 1e-6);
  EXPECT_LE(std::ranges::max(values), high + 1e-6);
}

TEST(BenchmarkCity, IsTheNearestSquareGridOfBlocks) {
  for (const auto& [splats, side] :
       {std::pair{1, 1}, {4'000'000, 20}, {47'600'000, 69}, {100'000'000, 100}}) {
    const BenchmarkCity city(splats, 0);
    EXPECT_EQ(city.summary().splats, 10'000 * side * side);
    EXPECT_EQ(city.summary().centres.min.x, -25 * side);
    EXPECT_EQ(city.summary().centres.max.z, 25 * side);
  }
}

TEST(BenchmarkCity, TilesCoverTheGroundOnceAndRunsOfThemAreCompact) {
  const BenchmarkCity city(47'600'000, 0);
  std::set<std::pair<double, double>> corners;
  std::vector<double> heights;
  double steps = 0;
  for (std::uint64_t tile = 0; tile < city.summary().tiles; ++tile) {
    const Box box = city.tile(tile).centres;
    corners.emplace(box.min.x, box.min.z);
    if (tile % 2 == 0) heights.push_back(-box.min.y);
    // In rows, tiles this far apart in the list would be 1,600 m apart.
    if (tile >= 64) steps += length(box.max - city.tile(tile - 64).centres.max);
  }
  EXPECT_EQ(corners.size(), 2 * 69 * 69);
  EXPECT_LT(steps / double(corners.size()), 600);
  expect_uniform(heights, 10, 60);
}

TEST(BenchmarkCity, TilesAreAsTheirSummariesSayAndPagesHaveTheirOwnIds) {
  const BenchmarkCity city(100'000'000, 3);
  std::set<std::uint64_t> ids;
  for (const std::uint64_t tile : {0, 1, 2, 9999, 19999}) {
    Box box;
    std::uint64_t splats = 0;
    for (const Page& page : city.read_tile(tile, WithOptimiser::no)) {
      box.include(page.tight_centres());
      splats += page.record.count;
      ids.insert(page.record.id);
    }
    EXPECT_EQ(splats, 5000);
    EXPECT_EQ(numbers(box), numbers(city.tile(tile).centres));
  }
  EXPECT_EQ(ids.size(), 5 * 20);
}

TEST(BenchmarkCity, SplatsFollowTheSeedAndDifferFromTileToTile) {
  const auto opacity = [](std::uint64_t seed, std::uint64_t tile) {
    return BenchmarkCity(40'000, seed).sample(tile, 1)[0].opacity;
  };
  EXPECT_EQ(opacity(1, 0), opacity(1, 0));
  EXPECT_EQ((std::set{opacity(0, 0), opacity(0, 1), opacity(1, 0), opacity(1, 1)}.size()), 4);
}

TEST(BenchmarkCity, SplatsLieFlatAndEvenlyOnGroundRoofAndWalls) {
  const BenchmarkCity city(10'000, 1);
  const double height = -city.summary().centres.min.y, area = 2500 + 900 + 120 * height;
  std::map<std::string, double> counts;
  std::vector<double> up_walls;
  for (const Splat& splat : splats_of(city, {0, 1})) {
    const auto [x, y, z] = splat.position;
    if (abs(z) == 25 && y == 0) continue;  // It marks a corner.
    const int normal = y == 0 || y == -height ? 1 : (abs(x) == 15 ? 0 : 2);
    ++counts[normal != 1 ? "walls" : (y == 0 ? "ground" : "roof")];
    EXPECT_FLOAT_EQ(std::exp(splat.log_scale[normal]), 0.05F);
    EXPECT_LE(max(abs(x), abs(z)), y == 0 ? 25 : 15);
    if (normal == 1) continue;
    EXPECT_EQ(abs(splat.position[normal]), 15);
    up_walls.push_back(-y);
  }
  EXPECT_NEAR(counts["ground"], 10'000 * 2500 / area, 200);
  EXPECT_NEAR(counts["roof"], 10'000 * 900 / area, 200);
  expect_uniform(up_walls, 0, height);
}

TEST(BenchmarkCity, AttributesHaveTheirDistributions) {
  std::vector<double> log_sigmas, opacities, base, higher;
  for (const Splat& splat : splats_of(BenchmarkCity(40'000, 2), {0, 3, 6})) {
    opacities.push_back(1 / (1 + std::exp(-splat.opacity)));
    EXPECT_EQ(splat.rotation.w, 1);
    for (int axis = 0; axis < 3; ++axis) {
      if (splat.log_scale[axis] > std::log(0.051)) log_sigmas.push_back(splat.log_scale[axis]);
      for (int k = 0; k < 16; ++k) (k == 0 ? base : higher).push_back(splat.sh[k][axis]);
    }
  }
  EXPECT_EQ(log_sigmas.size(), 2 * opacities.size());
  expect_moments(log_sigmas, std::log(0.5), 0.3);
  expect_uniform(opacities, 0.3, 0.99);
  expect_uniform(base, -1, 1);
  expect_uniform(higher, -0.05, 0.05);
}

TEST(BenchmarkCity, PhotosAreItsOwnRenderWithLessContrast) {
  const BenchmarkCity city(10'000, 0);
  const Device device = choose_device("cpu", {});
  const Capture capture = survey_benchmark_city(city, 10, device, {});
  EXPECT_EQ(capture.points.size(), 20);
  Renderer renderer(device, city);
  ASSERT_EQ(capture.photos.size(), 8);
  for (const Photo& photo : capture.photos) {
    std::vector<float> render(3 * 192 * 108);
    renderer.render(photo.camera, city.summary().appearance, {.colour = render.data()});
    const Image image = load_photo(photo, 1);
    ASSERT_EQ(3 * image.pixels.size(), render.size());
    EXPECT_GT(std::ranges::max(render), 0.3);
    for (std::size_t i = 0; i < render.size(); ++i) {
      const Rgba8 pixel = image.pixels[i / 3];
      ASSERT_NEAR((std::array{pixel.r, pixel.g, pixel.b}[i % 3]), 255 * (0.9 * render[i] + 0.05), 0.501);
    }
  }
}

TEST(BenchmarkCity, PhotosThatFillTheSpillFolderAreAnErrorAndLeaveNothing) {
  const TempFolder folder;
  Device device = choose_device("cpu", {});
  device.budgets.spill_folder = folder.path();
  const FullDisk full(7 * 3 * 192 * 108);
  EXPECT_TRUE(fails_with(Status::io, folder.path().string(),
                         [&] { survey_benchmark_city(BenchmarkCity(10'000, 0), 10, device, {}); }));
  EXPECT_EQ(count_files(folder), 0);
}

}  // namespace
}  // namespace msp::test
