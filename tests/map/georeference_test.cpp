#include <random>

#include "../scene/fixtures.h"
#include "capture/gps.h"
#include "capture/image_io.h"
#include "map/crs.h"
#include "map/geo_keys.h"
#include "places.h"
#include "support/errors.h"
#include "support/files.h"

namespace msp::test {
namespace {

using nlohmann::json;

TEST(Crs, AgreesWithGdalInMetresFeetAndEitherHemisphere) {
  MSP_SKIP_WITHOUT_GDAL();
  const std::pair<const char*, Vec3d> samples[] = {{"EPSG:32615", {576700, 5188200, 0}},
                                                   {"EPSG:32756", {334000, 6252000, 0}},
                                                   {"EPSG:2992", {637177, 849393, 0}},
                                                   {"EPSG:2193", {1748000, 5428000, 0}},
                                                   {"+proj=utm +zone=33 +datum=WGS84", {4e5, 6e6, 0}}};
  for (const auto& [name, point] : samples) {
    const Crs crs({name});
    const Geodetic place = crs.to_geodetic(point);
    EXPECT_THAT((Vec3d{place.longitude, place.latitude, 0}),
                IsWithin(1e-8, by_gdal(name, "EPSG:4326", point)))
        << name;
    EXPECT_THAT(crs.from_geodetic(place), IsWithin(1e-3, point)) << name;
  }
}

TEST(Crs, GivesHeightsInMetres) {
  const Vec3d point{637177, 849393, 100};
  EXPECT_NEAR(Crs({"EPSG:2992"}).to_geodetic(point).height, 30.48, 1e-9);
  EXPECT_NEAR(Crs({"EPSG:2992+5703"}).to_geodetic(point).height, 100, 1e-9);
  EXPECT_NEAR(Crs({.definition = "EPSG:2992", .height_unit = 1}).to_geodetic(point).height, 100, 1e-9);
}

TEST(Crs, IsTakenAsPeopleTypeItAndRefusedByName) {
  for (const char* text : {"32615", "epsg:32615", " EPSG: 32615\r\n"})
    EXPECT_EQ(in_crs(text).crs, "EPSG:32615");
  testing::internal::CaptureStderr();
  EXPECT_TRUE(fails_with(Status::unsupported, "EPSG:99999", [] { in_crs("EPSG:99999"); }));
  EXPECT_TRUE(fails_with(Status::unsupported, "\"foo\"", [] { in_crs("foo"); }));
  EXPECT_TRUE(fails_with(Status::unsupported, "in degrees", [] { in_crs("EPSG:4326"); }));
  EXPECT_TRUE(fails_with(Status::unsupported, "another unit", [] { in_crs("EPSG:26915+6360"); }));
  EXPECT_TRUE(fails_with(Status::unsupported, "left-handed", [] { in_crs("EPSG:5513"); }));
  // Feet both ways; northings first; westings and southings.
  for (const char* fit : {"EPSG:2263+6360", "EPSG:31467", "EPSG:2053"}) EXPECT_EQ(in_crs(fit).crs, fit);
  EXPECT_TRUE(fails_with(Status::unsupported, "not projected", [] { in_crs("EPSG:5703"); }));
  EXPECT_TRUE(fails_with(Status::unsupported, "limit is 4096", [] { in_crs(std::string(5000, '[')); }));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Crs, HeightsTakeTheUnitOfTheirSystemUnlessAKeyGivesAnother) {
  constexpr std::uint16_t kSystem = 4096, kUnit = 4099;
  const auto unit = [](std::vector<std::uint16_t> keys) {
    keys.insert(keys.begin(), {1, 1, 0, std::uint16_t(keys.size() / 4)});
    return read_height_unit({.directory = keys});
  };
  EXPECT_NEAR(unit({kSystem, 0, 1, 6360}).value(), 1200.0 / 3937, 1e-12);
  EXPECT_EQ(unit({kSystem, 0, 1, 5703}), 1);
  EXPECT_EQ(unit({kSystem, 0, 1, 5703, kUnit, 0, 1, 9002}), 0.3048);
  // A datum's code, as GeoTIFF 1.0 had it, and a system that is not vertical.
  EXPECT_EQ(unit({kSystem, 0, 1, 5103}), std::nullopt);
  EXPECT_EQ(unit({kSystem, 0, 1, 4326}), std::nullopt);
}

TEST(Gps, BrightonFitsAsItsCheckValuesSay) {
  MSP_SKIP_WITHOUT_DATA("brighton");
  Log log;
  const Capture capture = open_capture(real_data("brighton"), log.monitor);
  EXPECT_EQ(log.warnings, "");
  EXPECT_EQ(capture.gps.photos, 18);
  EXPECT_NEAR(capture.gps.rms, 0.43, 0.01);
  Vec3d middle;
  for (const Photo& photo : capture.photos) middle = middle + photo.camera.pose.position * (1.0 / 18);
  EXPECT_THAT(capture.georeference.value().to_map(middle),
              IsWithin(0.01, to_geocentric({46.84265667, -91.99400802, 198.553})));
}

TEST(Gps, IsReadSouthEastAndBelowTheSea) {
  const auto big = [](std::initializer_list<std::uint32_t> words) {
    std::string bytes;
    for (const std::uint32_t word : words)
      bytes += {char(word >> 24), char(word >> 16), char(word >> 8), char(word)};
    return bytes;
  };
  using namespace std::string_literals;
  const std::string tiff = "MM\0*"s + big({8}) + "\0\1"s + big({0x88250004, 1, 26, 0}) + "\0\6"s +
                           big({0x10002, 2, 'S' << 24, 0x20005, 3, 104, 0x30002, 2, 'E' << 24, 0x40005, 3,
                                128, 0x50001, 1, 1 << 24, 0x60005, 1, 152, 0}) +
                           big({33, 1, 30, 1, 360, 10, 151, 1, 15, 1, 0, 0, 25, 2});
  const TempFolder folder;
  write_bytes(folder / "a.jpg",
              "\xff\xd8\xff\xe1\0"s + char(tiff.size() + 8) + "Exif\0\0"s + tiff + "\xff\xd9");
  write_bytes(folder / "b.jpg", "\xff\xd8\xff\xe1\0\x20"s + "Exif\0\0"s + tiff.substr(0, 24) + "\xff\xd9");
  const GpsFixes fixes = read_gps({{.source = folder / "a.jpg"}, {.source = folder / "b.jpg"}}, {});
  const auto [latitude, longitude, height] = fixes[0].value();
  EXPECT_THAT((Vec3d{latitude, longitude, height}), IsWithin(1e-9, Vec3d{-33.51, 151.25, -12.5}));
  EXPECT_FALSE(fixes[1]);

  std::string of_exif_3 = read_bytes(folder / "a.jpg");
  of_exif_3.at(of_exif_3.find(big({0x50001, 1, 1 << 24})) + 8) = 3;
  write_bytes(folder / "a.jpg", of_exif_3);
  EXPECT_EQ(read_gps({{.source = folder / "a.jpg"}}, {})[0].value().height, -12.5);
}

// Thirty cameras in rows of ten, in a frame of 10 m to the unit with -y up.
class Flight : public testing::Test {
 protected:
  Vec3d truth(const Vec3d& point) const { return enu_.to_map(Vec3d{point.x, point.z, -point.y} * 10.0); }

  void fly(double row_spacing, double noise) {
    std::mt19937 random;
    std::normal_distribution<double> normal(0, noise);
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 10; ++column) {
        const Vec3d at{double(column), -5, row * row_spacing};
        capture_.photos.push_back({std::to_string(10 * row + column), {.pose = {.position = at}}});
        fixes_.emplace_back(
            from_geocentric(truth(at) + Vec3d{normal(random), normal(random), normal(random)}));
      }
    }
  }
  testing::AssertionResult gives_none(const char* why) {
    fit_to_gps(capture_, fixes_, log_.monitor);
    return capture_.georeference ? testing::AssertionFailure() << "it gave one" : log_.mentions(why);
  }

  const Georeference enu_ = east_north_up({-41, 179.9999, 20});
  Capture capture_{"flight"};
  GpsFixes fixes_;
  Log log_;
};

TEST_F(Flight, ShrugsOffWildAndMissingFixes) {
  fly(3, 0.3);
  fixes_[3]->latitude += 1;
  fixes_[14]->height += 25;
  for (int i = 20; i < 24; ++i) fixes_[i] = fixes_[0];
  fixes_[7].reset();
  fit_to_gps(capture_, fixes_, log_.monitor);
  EXPECT_EQ(capture_.gps.photos, 23);
  EXPECT_NEAR(capture_.gps.rms, 0.5, 0.1);
  EXPECT_THAT(capture_.georeference.value().to_map({4, 0, 3}), IsWithin(0.4, truth({4, 0, 3})));
  EXPECT_TRUE(log_.mentions("ignoring 6 of 29"));
}

TEST_F(Flight, AlongOneLineGivesNone) {
  fly(0.02, 0.3);
  EXPECT_TRUE(gives_none("along one line"));
}

TEST_F(Flight, WithFixesThatAreNoiseGivesNone) {
  fly(3, 30);
  EXPECT_TRUE(gives_none("m rms"));
}

TEST_F(Flight, WithOneFixRepeatedGivesNone) {
  fly(3, 0.3);
  std::ranges::fill(fixes_, fixes_[0]);
  EXPECT_TRUE(gives_none("one place"));
}

TEST_F(Flight, WithoutHeightsGivesNone) {
  fly(3, 0.3);
  for (auto& fix : fixes_) fix->height = NAN;
  EXPECT_TRUE(gives_none("with a height"));
}

class OwnFrame : public testing::Test {
 protected:
  OwnFrame() {
    std::filesystem::create_directory(folder_ / "images");
    write_png(folder_ / "images/a.png", {4, 4, std::vector<Rgba8>(16)});
  }
  Capture open(const char* name, const std::string& text, const CaptureOptions& options = {}) {
    write_bytes(folder_ / name, text);
    return open_capture(folder_ / name, log_.monitor, options);
  }
  static std::string opensfm(double latitude, double longitude, const Vec3d& camera = {}) {
    const json shot{
        {"camera", "c"}, {"rotation", {0, 0, 0}}, {"translation", {-camera.x, -camera.y, -camera.z}}};
    return json::array(
               {{{"cameras", {{"c", {{"width", 4}, {"height", 4}, {"focal", 1}}}}},
                 {"shots", {{"a.png", shot}}},
                 {"reference_lla", {{"latitude", latitude}, {"longitude", longitude}, {"altitude", 100}}}}})
        .dump();
  }
  static std::string metashape(const std::string& translation) {
    return R"(<document><chunk><sensors><sensor id="0"><resolution width="4" height="4"/><calibration><f>4</f></calibration>
        </sensor></sensors><cameras><camera label="a" sensor_id="0"><transform>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</transform>
        </camera></cameras><transform><translation>)" +
           translation + "</translation></transform></chunk></document>";
  }

  TempFolder folder_;
  Log log_;
};

TEST_F(OwnFrame, OfOpenSfmIsEastNorthUpAboutItsReference) {
  const Georeference found = open("reconstruction.json", opensfm(0, 90)).georeference.value();
  EXPECT_EQ(found.crs, "EPSG:4978");
  EXPECT_THAT(found.to_map({1, 2, 3}), IsWithin(1e-6, Vec3d{-1, 6378137 + 103, 2}));
  EXPECT_FALSE(open("reconstruction.json", opensfm(0, 0)).georeference);
  EXPECT_TRUE(
      fails_with(Status::corrupt, "reference_lla", [&] { open("reconstruction.json", opensfm(91, 0)); }));
}

TEST_F(OwnFrame, OfOpenDroneMapIsOffsetUtm) {
  EXPECT_EQ(open("opensfm/reconstruction.topocentric.json", opensfm(-33, 151)).georeference.value().crs,
            "EPSG:4978");
  EXPECT_FALSE(open("opensfm/reconstruction.json", opensfm(-33, 151)).georeference);
  write_bytes(folder_ / "odm_georeferencing/coords.txt", "WGS84 UTM 56S\r\n334000 6252000\r\n1 2 3\r\n");
  const Georeference found = open("opensfm/reconstruction.json", opensfm(-33, 151)).georeference.value();
  EXPECT_EQ(found.crs, "EPSG:32756");
  EXPECT_THAT(found.to_map({1, 2, 3}), IsWithin(0, Vec3d{334001, 6252002, 3}));
}

TEST_F(OwnFrame, OfMetashapeIsGeocentricIfItLiesOnTheEarth) {
  EXPECT_EQ(open("cameras.xml", metashape("4027894 307045 4919474")).georeference.value().crs, "EPSG:4978");
  EXPECT_FALSE(open("cameras.xml", metashape("1 2 3")).georeference);
}

TEST_F(OwnFrame, GivesWayToAStatedCrsWhichIsChecked) {
  const std::string on_the_map = opensfm(1, 2, {576700, 5188200, 200});
  EXPECT_EQ(open("reconstruction.json", on_the_map, {"32615"}).georeference.value().crs, "EPSG:32615");
  EXPECT_EQ(log_.warnings, "");
  open("reconstruction.json", opensfm(1, 2), {"32615"});
  EXPECT_TRUE(log_.mentions("probably not in EPSG:32615"));
  EXPECT_TRUE(fails_with(Status::unsupported, "nowhere on the Earth",
                         [&] { open("reconstruction.json", on_the_map, {"4978"}); }));
}

}  // namespace
}  // namespace msp::test
