#include "capture/lidar.h"

#include <cstring>
#include <random>

#include "../scene/fixtures.h"
#include "capture/las.h"
#include "core/file.h"
#include "places.h"
#include "support/errors.h"
#include "support/files.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;

template <class T>
void put(std::string& bytes, std::size_t offset, const T& value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
}

// LAS 1.4 with points of format 7 and two spare bytes, and any WKT in an extended record.
std::string las_bytes(const std::vector<Vec3d>& points, const std::string& wkt = {}) {
  std::string bytes(375 + 38 * points.size(), 0);
  const Vec3d offset = points.front();
  bytes.replace(0, 4, "LASF");
  put(bytes, 24, std::array<std::uint8_t, 2>{1, 4});
  put(bytes, 94, std::uint16_t{375});
  put(bytes, 96, std::uint32_t{375});
  put(bytes, 104, std::array<std::uint8_t, 2>{7, 38});
  put(bytes, 131, std::array{Vec3d{1e-3, 1e-3, 1e-3}, offset});
  put(bytes, 247, points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    put(bytes, 375 + 38 * i, cast<std::int32_t>((points[i] - offset) * 1e3));
    put(bytes, 375 + 38 * i + 30, std::array<std::uint16_t, 3>{0xffff, 0x8000, 0x00ff});
  }
  if (wkt.empty()) return bytes;
  put(bytes, 235, bytes.size());
  put(bytes, 243, std::uint32_t{1});
  std::string record(60, 0);
  record.replace(2, 15, "LASF_Projection");
  put(record, 18, std::uint16_t{2112});
  put(record, 20, wkt.size());
  return bytes + record + wkt;
}

constexpr const char* kUtm15 =
    "PROJCS[\"UTM 15N\",\r\n GEOGCS[\"WGS 84\",DATUM[\"WGS_1984\",SPHEROID[\"WGS "
    "84\",6378137,298.257223563]],"
    "PRIMEM[\"Greenwich\",0],UNIT[\"degree\",0.0174532925199433]],PROJECTION[\"Transverse_Mercator\"],"
    "PARAMETER[\"central_meridian\",-93],PARAMETER[\"scale_factor\",0.9996],"
    "PARAMETER[\"false_easting\",500000],UNIT[\"metre\",1]]";
constexpr Vec3d kSite{576700, 5188200, 160};

// Random points over a square of this side about the origin, with hills of this height.
std::vector<Vec3d> terrain(std::size_t count, double side, double hills, double noise,
                           const Vec3d& shift = {}) {
  std::mt19937 random(count);
  std::uniform_real_distribution<double> along(-side / 2, side / 2), unit(-1, 1);
  std::vector<Vec3d> points(count);
  for (Vec3d& point : points) {
    const double x = along(random), y = along(random);
    point = Vec3d{x, y, hills * std::sin(x / 9) * std::cos(y / 7) + noise * unit(random)} + shift;
  }
  return points;
}

class Lidar : public testing::Test {
 protected:
  Lidar() {
    for (const double x : {-50, 50})
      capture_.photos.push_back({.camera = {.pose = {.position = {x, x, 50}}}});
  }
  void see(const std::vector<Vec3d>& points) {
    for (const Vec3d& point : points) capture_.points.push_back({point});
  }
  void add(const fs::path& file) {
    capture_.lidar.clear();
    options_.lidar = {file};
    add_lidar(capture_, options_, log_.monitor);
  }
  void add(const char* name, const std::string& bytes) {
    write_bytes(folder_ / name, bytes);
    add(folder_ / name);
  }
  const Vec3d& first() const { return capture_.lidar.at(0).position; }
  bool reads_laz() {
    const auto file = open_file(real_data("lidar/autzen_trim.laz"));
    return !fails_with(Status::unsupported, "no LASzip", [&] { open_laz(*file, read_las_header(*file)); });
  }

  TempFolder folder_;
  Capture capture_{"site"};
  CaptureOptions options_;
  Log log_;
};

TEST_F(Lidar, OfAutzenInUtmMatchesItsCheckValues) {
  MSP_SKIP_WITHOUT_DATA("lidar");
  capture_.georeference = {.crs = "EPSG:26910", .translation = {494500, 4878000, 0}, .scale = 2};
  add(real_data("lidar/autzen-utm.las"));
  EXPECT_EQ(capture_.lidar.size(), 1065);
  EXPECT_THAT(capture_.georeference->to_map(first()), IsWithin(1e-3, Vec3d{494428.61, 4877455.58, 131.57}));
}

TEST_F(Lidar, OfAutzenInFeetLiesWhereGdalPutsItByItsWktOrItsKeys) {
  MSP_SKIP_WITHOUT_DATA("lidar");
  MSP_SKIP_WITHOUT_GDAL();
  if (!reads_laz()) GTEST_SKIP() << "needs a build with LASzip";
  const Vec3d expected =
      by_gdal("EPSG:2994", "EPSG:32610", {637177.98, 849393.95, 0}) + Vec3d{0, 0, 411.19 * 0.3048};
  capture_.georeference = {.crs = "EPSG:32610", .translation = expected};
  add(real_data("lidar/autzen_trim.laz"));
  EXPECT_EQ(capture_.lidar.size(), 110000);
  EXPECT_THAT(first(), IsWithin(0.01, Vec3d{}));

  std::string bytes = read_bytes(real_data("lidar/autzen_trim.laz"));
  add("keys.laz", bytes.replace(bytes.find("Projection\0\x40\x08", 0, 13), 1, "X"));
  EXPECT_THAT(first(), IsWithin(0.01, Vec3d{}));
}

TEST_F(Lidar, ThatIsCutShortIsRefusedByName) {
  MSP_SKIP_WITHOUT_DATA("lidar");
  capture_.georeference = {.crs = "EPSG:26910", .translation = {494500, 4878000, 0}};
  for (const char* name : {"autzen-utm.las", "autzen_trim.laz"}) {
    if (std::string_view(name).ends_with('z') && !reads_laz()) continue;
    const std::string bytes = read_bytes(real_data("lidar") / name);
    for (const std::size_t length : {std::size_t{100}, std::size_t{400}, bytes.size() / 2})
      EXPECT_TRUE(fails_with(Status::corrupt, std::string(name) + ": truncated",
                             [&] { add(name, bytes.substr(0, length)); }));
  }
}

TEST_F(Lidar, WithDamageThatWouldCrashLaszipIsRefused) {
  MSP_SKIP_WITHOUT_DATA("lidar");
  const std::string sound = read_bytes(real_data("lidar/autzen_trim.laz"));
  const std::size_t codec = sound.find("laszip encoded") + 52;
  // The count of chunks, the count of items, and an item's version.
  for (const auto& [at, value] :
       {std::pair{sound.size() - 13, '\xff'}, {codec + 33, '\xff'}, {codec + 50, '\0'}}) {
    std::string bytes = sound;
    bytes[at] = value;
    EXPECT_TRUE(fails_with(Status::corrupt, "a.laz: damaged LAZ", [&] { add("a.laz", bytes); }));
  }
}

TEST_F(Lidar, GivesColourAndLeavesOutNoise) {
  std::string bytes = las_bytes({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
  bytes[375 + 16] = 7;
  bytes[375 + 2 * 38 + 15] = 4;
  add("a.LAS", bytes);
  ASSERT_EQ(capture_.lidar.size(), 1);
  EXPECT_THAT(first(), IsWithin(2e-3, Vec3d{4, 5, 6}));
  EXPECT_EQ(capture_.lidar[0].colour, (Rgba8{255, 128, 0}));
}

TEST_F(Lidar, InAPlyIsInTheCapturesFrameAndIsThinnedEvenly) {
  constexpr int kCount = 150'000;
  std::string text = fmt::format(
      "ply\r\nformat ascii 1.0\r\nelement vertex {}\r\nproperty double x\r\n"
      "property double y\r\nproperty double z\r\nend_header\r\n",
      kCount);
  for (int i = 0; i < kCount; ++i) text += fmt::format("{} 0 0\r\n", 100.0 * i / kCount);
  capture_.georeference = {.crs = "EPSG:32615", .translation = kSite};
  add("a.PLY", text);
  EXPECT_EQ(capture_.lidar.size(), kCount);
  options_.max_lidar_points = 2000;
  add("a.PLY", text);
  ASSERT_EQ(capture_.lidar.size(), 2000);
  EXPECT_NEAR(std::ranges::count_if(capture_.lidar, [](const SeedPoint& p) { return p.position.x > 75; }),
              500, 60);
}

TEST_F(Lidar, ThatLiesElsewhereOrCannotBePlacedIsRefused) {
  see(terrain(1000, 100, 3, 0.1));
  const std::vector<Vec3d> on_the_map = terrain(5000, 100, 3, 0, kSite);
  const auto is_refused = [&](const char* why, const std::string& bytes) {
    return fails_with(Status::unsupported, std::string("a.las: ") + why, [&] { add("a.las", bytes); });
  };
  EXPECT_TRUE(is_refused("it is in map coordinates", las_bytes(on_the_map, kUtm15)));
  EXPECT_TRUE(is_refused("it lies elsewhere", las_bytes(on_the_map)));
  EXPECT_TRUE(is_refused("it lies elsewhere", las_bytes(terrain(5000, 100, 0, 0, {0, 0, 60}))));
  EXPECT_TRUE(is_refused("it is not a LAS", "1 2 3"));
  capture_.georeference = {.crs = "EPSG:32616", .translation = kSite};
  EXPECT_TRUE(is_refused("it lies elsewhere", las_bytes(on_the_map, kUtm15)));
}

TEST_F(Lidar, ThatFitsIsLeftWhereItIsThoughItCoversOnlyACorner) {
  see(terrain(3000, 100, 3, 0.2));
  capture_.georeference = {.crs = "EPSG:32615", .translation = kSite};
  std::vector<Vec3d> scan = terrain(50000, 100, 3, 0.02, kSite);
  std::erase_if(scan, [](const Vec3d& point) { return point.x < kSite.x || point.y < kSite.y; });
  add("a.las", las_bytes(scan, kUtm15));
  EXPECT_EQ(log_.warnings, "");
  EXPECT_THAT(first(), IsWithin(1e-3, scan[0] - kSite));
}

TEST_F(Lidar, ThatGpsPutsMetresOffIsMovedAndTakesTheGeoreferenceWithIt) {
  see(terrain(3000, 100, 3, 0.2));
  const std::vector<Vec3d> scan = terrain(50000, 150, 3, 0.02, kSite);
  const double c = std::cos(0.01), s = std::sin(0.01);
  capture_.georeference = {"EPSG:32615", {{c, 0, s}, {0, 1, 0}, {-s, 0, c}}, kSite + Vec3d{2, -1.5, 230}};
  capture_.gps = {18, 0.4};
  options_.align_lidar = false;
  add("a.las", las_bytes(scan, kUtm15));
  EXPECT_TRUE(log_.mentions("moving it would take"));
  EXPECT_LT(first().z, -200);

  options_.align_lidar = true;
  add("a.las", las_bytes(scan, kUtm15));
  EXPECT_TRUE(log_.mentions("it is moved onto them"));
  EXPECT_THAT(first(), IsWithin(0.1, scan[0] - kSite));
  EXPECT_THAT(capture_.georeference->to_map(first()), IsWithin(1e-3, scan[0]));
}

TEST_F(Lidar, OfFlatGroundIsMovedOnlyUpOrDown) {
  see(terrain(3000, 100, 0, 0.2));
  const std::vector<Vec3d> scan = terrain(50000, 100, 0, 0.05, kSite);
  capture_.georeference = {.crs = "EPSG:32615", .translation = kSite + Vec3d{0, 0, 4}};
  add("a.las", las_bytes(scan, kUtm15));
  EXPECT_THAT(first(), IsWithin(0.05, scan[0] - kSite));
  EXPECT_EQ(capture_.georeference->translation.z, kSite.z + 4);
}

}  // namespace
}  // namespace msp::test
