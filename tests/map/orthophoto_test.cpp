#include "render/orthophoto.h"

#include <bit>
#include <random>

#include "../scene/fixtures.h"
#include "map/earth.h"
#include "places.h"
#include "scene/paging.h"
#include "support/errors.h"
#include "support/full_disk.h"

namespace msp::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

constexpr Vec3f kGreen{0.2F, 0.6F, 0.2F}, kRed{1, 0, 0}, kBlue{0, 0, 1};

Splat ball(const Vec3d& at, double sigma, const Vec3f& colour) {
  const auto size = float(std::log(sigma));
  Splat splat{at, {size, size, size}, 5};
  splat.sh[0] = (colour - Vec3f{0.5F, 0.5F, 0.5F}) * (1 / 0.28209479F);
  return splat;
}

// With z up: green ground of 100 by 60 about the origin, with a hole at (-20, 0), and a red tower of height
// 40 at (30, 20).
std::vector<Splat> site() {
  std::vector<Splat> splats;
  for (int x = -50; x <= 50; ++x) {
    for (int y = -30; y <= 30; ++y) {
      if (std::hypot(x + 20, y) > 6) splats.push_back(ball({double(x), double(y), 0}, 0.8, kGreen));
    }
  }
  for (int z = 1; z <= 40; ++z) splats.push_back(ball({30, 20, double(z)}, 0.8, kRed));
  return splats;
}

class Orthophoto : public testing::Test {
 protected:
  void SetUp() override { MSP_SKIP_WITHOUT_GDAL(); }

  Raster draw(std::optional<Georeference> georeference, double pixel, std::optional<Box> bounds = {}) {
    const PageStore scene({.background = kBlue}, make_pages(splats_), training_, 0, std::move(georeference));
    return write_orthophoto(choose_device("cpu", {}), scene, {colour_, heights_, pixel, bounds},
                            log_.monitor);
  }
  void expect_at(const Vec3d& place, const Vec3f& colour, double tolerance = 0.01) const {
    EXPECT_THAT(
        gdal_values(colour_, place.x, place.y),
        Pointwise(DoubleNear(3), std::array<double, 4>{255 * colour.x, 255 * colour.y, 255 * colour.z, 255}));
    EXPECT_THAT(gdal_values(heights_, place.x, place.y), ElementsAre(DoubleNear(place.z, tolerance)));
  }
  void expect_site_about(const Vec3d& origin) const {
    expect_at(origin + Vec3d{30, 20, 40}, kRed);
    expect_at(origin + Vec3d{-48, -28, 0}, kGreen);
    EXPECT_THAT(gdal_values(colour_, origin.x - 20, origin.y), ElementsAre(0, 0, 0, 0));
    EXPECT_THAT(gdal_values(heights_, origin.x - 20, origin.y), ElementsAre(-9999));
  }

  TempFolder folder_;
  const std::filesystem::path colour_ = folder_ / "colour.tif", heights_ = folder_ / "heights.tif";
  std::vector<Splat> splats_ = site();
  const Georeference utm_{.crs = "EPSG:32615", .translation = {576700, 5188200, 160}};
  std::optional<TrainingRecord> training_;
  Log log_;
};

TEST_F(Orthophoto, InAProjectedCrsIsReadInPlaceByGdal) {
  const Raster raster = draw(utm_, 0.05);
  EXPECT_EQ(log_.warnings, "");
  const nlohmann::json info = gdal_info(colour_);
  EXPECT_EQ(info["size"], nlohmann::json({raster.width, raster.height}));
  EXPECT_THAT(info["coordinateSystem"]["wkt"].get<std::string>(), testing::EndsWith(R"(ID["EPSG",32615]])"));
  EXPECT_THAT(info["geoTransform"].get<std::vector<double>>(),
              Pointwise(DoubleNear(0.051), {576647.6, 0.05, 0.0, 5188232.4, 0.0, -0.05}));
  EXPECT_EQ(info["bands"][3]["colorInterpretation"], "Alpha");
  EXPECT_EQ(gdal_info(heights_)["bands"][0]["noDataValue"], -9999);
  expect_site_about(utm_.translation);
}

TEST_F(Orthophoto, ShowsOnlyWhatTwoOfItsPhotosDo) {
  // From 100 up, each sees 40 by 40 of the ground.
  const auto above = [](double x) {
    return TrainedView{"", {{40, 40}, {100, 100, 20, 20}, Pose::look_at({x, 0, 100}, {x, 0, 0}, {0, 1, 0})}};
  };
  training_ = {.views = {above(0), above(20)}};
  draw(utm_, 0.25);
  for (const Vec3d& seen : {Vec3d{0.5, 0, 0}, Vec3d{19.5, -19.5, 0}})
    expect_at(utm_.translation + seen, kGreen);
  for (const Vec3d& unseen : {Vec3d{-0.5, 0, 0}, Vec3d{10, 20.5, 0}, Vec3d{-45, 0, 0}}) {
    const Vec3d place = utm_.translation + unseen;
    EXPECT_THAT(gdal_values(colour_, place.x, place.y), ElementsAre(0, 0, 0, 0));
    EXPECT_THAT(gdal_values(heights_, place.x, place.y), ElementsAre(-9999));
  }
}

TEST_F(Orthophoto, InFeetStillHasPixelsInMetres) {
  const Raster raster = draw(Georeference{.crs = "EPSG:2992", .translation = {637000, 849000, 400}}, 0.03048);
  EXPECT_NEAR(raster.pixel, 0.1, 1e-12);
  expect_site_about({637000, 849000, 400});
}

TEST_F(Orthophoto, OfATownFollowsTheEarthsCurveAndTheMapsNorth) {
  Georeference town = east_north_up({-45, 173.5, 100});
  town.scale = 100;
  EXPECT_EQ(draw(town, 5).code, 32759);
  const auto on_map = [&](const Vec3d& point) {
    const Vec3d place = by_gdal("EPSG:4978", "EPSG:4979", town.to_map(point));
    return by_gdal("EPSG:4326", "EPSG:32759", {place.x, place.y, 0}) + Vec3d{0, 0, place.z};
  };
  expect_at(on_map({30, 20, 40}), kRed, 0.1);
  expect_at(on_map({0, 0, 0}), kGreen, 0.1);
  const Vec3d corner = on_map({-48, -28, 0});
  EXPECT_GT(corner.z, 102);
  expect_at(corner, kGreen, 0.1);
}

TEST_F(Orthophoto, IgnoresStraysAndASkyOnEverySide) {
  const Raster clean = draw(utm_, 0.25);
  std::mt19937 random;
  std::normal_distribution<double> normal;
  const auto direction = [&] { return normalised(Vec3d{normal(random), normal(random), normal(random)}); };
  for (int i = 0; i < 8000; ++i) splats_.push_back(ball(direction() * 1200.0, 100, kBlue));
  for (int i = 0; i < 60; ++i) splats_.push_back(ball(direction() * (150.0 + 10 * i), 1, kBlue));
  splats_.push_back(ball({-20, 0, -80}, 2, kBlue));
  splats_.push_back(ball({-48, -28, 70}, 2, kBlue));
  const Raster raster = draw(utm_, 0.25);
  EXPECT_EQ(raster.width, clean.width);
  EXPECT_EQ(raster.height, clean.height);
  expect_site_about(utm_.translation);
}

TEST_F(Orthophoto, WithoutAGeoreferenceIsInTheScenesFrameWithAWarning) {
  for (Splat& splat : splats_) splat.position = {splat.position.x, -splat.position.z, splat.position.y};
  EXPECT_EQ(draw({}, 0.25).code, 0);
  EXPECT_TRUE(log_.mentions("no georeference"));
  EXPECT_FALSE(gdal_info(colour_).contains("coordinateSystem"));
  expect_site_about({});
}

TEST_F(Orthophoto, ShowsThinGroundAsItWasTrainedOverTheBackground) {
  splats_.push_back(ball({-20, 0, -1}, 1, kRed));
  splats_.back().opacity = std::log(0.4F / 0.6F);
  draw(utm_, 0.1);
  expect_at(utm_.translation + Vec3d{-20, 0, -1}, {0.4F, 0, 0.6F});
}

TEST_F(Orthophoto, CoversTheBoundsThatAreAskedFor) {
  const Raster raster = draw(utm_, 0.1, Box{{576725, 5188215, 0}, {576735, 5188222, 0}});
  EXPECT_EQ(raster.width, 100);
  EXPECT_EQ(raster.height, 70);
  expect_at(utm_.translation + Vec3d{30, 20, 40}, kRed);
  draw(utm_, 1, Box{{0, 0, 0}, {10, 10, 0}});
  EXPECT_TRUE(log_.mentions("the bounds miss the scene"));
}

TEST_F(Orthophoto, ThatFailsLeavesTheEarlierFiles) {
  draw(utm_, 1);
  const std::string earlier = read_bytes(colour_) + read_bytes(heights_);
  EXPECT_TRUE(fails_with(Status::unsupported, "limit", [&] { draw(utm_, 1e-5); }));
  {
    const FullDisk disk(20000);
    EXPECT_TRUE(fails_with(Status::io, ".tif", [&] { draw(utm_, 0.1); }));
  }
  splats_.clear();
  EXPECT_TRUE(fails_with(Status::unsupported, "no splats", [&] { draw(utm_, 1); }));
  EXPECT_TRUE(read_bytes(colour_) + read_bytes(heights_) == earlier);
  EXPECT_EQ(count_files(folder_), 2);
}

TEST_F(Orthophoto, IsABigTiffOnlyPastTheClassicLimit) {
  for (const std::uint64_t limit : {std::uint64_t{UINT32_MAX}, std::uint64_t{1000}}) {
    GeoTiff file(heights_, {300, 200, 1000, 2000, 1, 32615}, GeoTiff::Pixel::height32);
    for (const int column : {1, 0})
      file.add_tile(column, 0,
                    file.pack(std::vector(256 * 256, std::bit_cast<std::uint32_t>(1.5F + column))));
    file.finish(limit);
    file.commit();
    EXPECT_EQ(read_bytes(heights_)[2], limit == 1000 ? 43 : 42);
    EXPECT_THAT(gdal_values(heights_, 1255.5, 1900), ElementsAre(1.5));
    EXPECT_THAT(gdal_values(heights_, 1256.5, 1900), ElementsAre(2.5));
  }
}

}  // namespace
}  // namespace msp::test
