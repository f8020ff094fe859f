#include <gmock/gmock.h>

#include "interchange/formats.h"
#include "interchange/gltf_files.h"
#include "interchange/likeness.h"
#include "support/errors.h"
#include "support/full_disk.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;

// 45 degrees north and 15 east, in UTM zone 33. The scene's x is north, y down and z west, in half metres.
const Georeference kOnMap{
    "EPSG:32633", {{0, 0, -1}, {1, 0, 0}, {0, -1, 0}}, {500000, 4982950.4002, 100}, 0.5};

PageStore on_map(const std::vector<Splat>& splats, const Georeference& georeference = kOnMap) {
  return {{1}, make_pages(splats), {}, 0, georeference};
}

// What a viewer finds by following a tileset to its leaves, which this checks on the way.
struct Walk {
  explicit Walk(const fs::path& tileset) { open(tileset, HUGE_VAL); }

  Json top;
  std::vector<std::string> contents;
  std::vector<Splat> finest;  // In the tileset's frame, but for their shapes and colours.
  std::vector<Splat> finest_as_read;
  int tilesets = 0;

 private:
  static Box box_of(const Json& tile) {
    const std::vector<double> b = tile["boundingVolume"]["box"];
    const Vec3d centre{b.at(0), b.at(1), b.at(2)}, half{b.at(3), b.at(7), b.at(11)};
    return {centre - half, centre + half};
  }

  static bool holds(const Box& outer, const Box& inner) {
    return max_element(max(outer.min - inner.min, inner.max - outer.max)) < 1e-6;
  }

  void open(const fs::path& tileset, double parent_error) {
    const Json json = Json::parse(read_bytes(tileset));
    if (tilesets++ == 0) top = json;
    EXPECT_EQ(json["root"]["refine"], "REPLACE");
    EXPECT_GE(json["geometricError"], json["root"]["geometricError"]);
    visit(json["root"], tileset.parent_path(), parent_error);
  }

  void visit(const Json& tile, const fs::path& folder, double parent_error) {
    const double error = tile["geometricError"];
    EXPECT_LE(error, parent_error);
    const fs::path content = folder / tile["content"]["uri"].get<std::string>();
    if (content.extension() == ".json") return open(content, error);
    contents.push_back(content);
    const bool is_leaf = !tile.contains("children");
    EXPECT_EQ(error == 0, is_leaf);
    for (Splat splat : all_splats(*open_scene(content, {}))) {
      if (is_leaf) finest_as_read.push_back(splat);
      // Back to glTF's axes, and then z up.
      splat.position = {-splat.position.x, -splat.position.z, -splat.position.y};
      EXPECT_TRUE(holds(box_of(tile), {splat.position, splat.position}));
      if (is_leaf) finest.push_back(splat);
    }
    for (const Json& child : tile.value("children", Json::array())) {
      EXPECT_TRUE(holds(box_of(tile), box_of(child)));
      visit(child, folder, error);
    }
  }
};

TEST(Tiles, TheLeavesAreTheSceneUnderCoarserLevels) {
  const TempFolder folder;
  Log log;
  save_scene(random_scene(20000, {2}), folder / "tileset.json", {}, log.monitor);
  EXPECT_TRUE(log.mentions("no georeference"));
  const Walk walk(folder / "tileset.json");
  EXPECT_TRUE(alike(walk.finest_as_read, random_splats(20000, 2), kSpzSteps));
  EXPECT_GE(walk.top["root"]["children"].size(), 3);
  EXPECT_FALSE(walk.top["root"].contains("transform"));
  MSP_SKIP_WITHOUT_CHECKER("gltf-validator");
  EXPECT_TRUE(is_valid_gltf(walk.contents));
}

TEST(Tiles, ALargeTreeIsSplitIntoTilesetsAndKeepsItsPrecision) {
  std::vector<Splat> splats = random_splats(200, 0);
  std::vector<Page> pages;
  for (Splat& splat : splats) {
    splat.position = splat.position * 1000.0;
    pages.push_back(std::move(make_pages({&splat, 1}).front()));
  }
  const TempFolder folder;
  save_scene(TilePerPage(std::move(pages)), folder / "tileset.json", {}, {});
  const Walk walk(folder / "tileset.json");
  EXPECT_GT(walk.tilesets, 1);
  Tolerances most = kSpzSteps;
  most.position = 0.001;  // A page's floats, at 10 km.
  EXPECT_TRUE(alike(walk.finest_as_read, splats, most));
}

TEST(Tiles, SplatsFollowTheProjectionToTheirPlacesOnEarth) {
  // At 15 degrees east, and 45 and 45.1 north: a flat map would miss by 10 metres.
  const double north = 0.9996 * 11113.2757 * 2;
  for (const char* crs : {"EPSG:32633", "+proj=utm +zone=33 +datum=WGS84"}) {
    const TempFolder folder;
    Georeference georeference = kOnMap;
    georeference.crs = crs;
    save_scene(on_map({{{0, 0, 0}}, {{north, 0, 0}}}, georeference), folder / "tileset.json", {}, {});
    const Walk walk(folder / "tileset.json");
    const std::vector<double> m = walk.top["root"]["transform"];
    const Mat3d rotation{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}};
    for (const double degrees : {45.0, 45.1}) {
      const double radian = std::acos(-1.0) / 180, sine = std::sin(degrees * radian), e2 = 0.00669437999014;
      const double normal = 6378137 / std::sqrt(1 - e2 * sine * sine),
                   ring = (normal + 100) * std::cos(degrees * radian);
      const Vec3d place{ring * std::cos(15 * radian), ring * std::sin(15 * radian),
                        (normal * (1 - e2) + 100) * sine};
      const auto miss = [&](const Splat& splat) {
        return length(rotation * splat.position + Vec3d{m[12], m[13], m[14]} - place);
      };
      const Splat nearest = std::ranges::min(walk.finest, {}, miss);
      EXPECT_LT(miss(nearest), 0.01) << crs << " " << degrees;
      EXPECT_NEAR(nearest.log_scale.x, std::log(0.5), 1.0 / 32);
    }
  }
}

TEST(Tiles, SavingAgainReplacesOnlyItsOwnTilesAndOnlyOnSuccess) {
  const TempFolder folder;
  const fs::path tileset = folder / "tileset.json";
  write_bytes(folder / "tileset-1/0-0.glb", "someone else's");
  save_scene(random_scene(10, {0}), tileset, {}, {});
  {
    const FullDisk full(5000);
    EXPECT_TRUE(fails_with(Status::io, "cannot write",
                           [&] { save_scene(random_scene(2000, {3}), tileset, {}, {}); }));
  }
  EXPECT_TRUE(fails_with(Status::unsupported, "tileset.json: cannot use the CRS",
                         [&] { save_scene(on_map({{}}, {"nowhere"}), tileset, {}, {}); }));
  EXPECT_EQ(Walk(tileset).finest.size(), 10);
  EXPECT_EQ(count_files(folder), 3);

  save_scene(random_scene(20, {0}), tileset, {}, {});
  EXPECT_EQ(Walk(tileset).finest.size(), 20);
  EXPECT_EQ(count_files(folder), 3);
  write_bytes(folder / "tileset-3/notes.txt", "kept");
  save_scene(random_scene(0, {0}), tileset, {}, {});
  EXPECT_FALSE(Json::parse(read_bytes(tileset))["root"].contains("content"));
  EXPECT_EQ(read_bytes(folder / "tileset-3/notes.txt"), "kept");
  EXPECT_EQ(read_bytes(folder / "tileset-1/0-0.glb"), "someone else's");
  EXPECT_TRUE(
      fails_with(Status::unsupported, "can be written, but not read", [&] { open_scene(tileset, {}); }));
}

// A square of 60 metres: red in the north-west, green in the north-east and blue in the south-west. The
// south-east is grey, but its SH make it yellow from above. Over it all a white needle points north-east.
std::vector<Splat> flag() {
  constexpr int kSide = 120;
  constexpr float kFull = 1.77F;
  std::vector<Splat> splats;
  for (int index = 0; index < kSide * kSide; ++index) {
    const int north = index / kSide - kSide / 2, east = index % kSide - kSide / 2;
    Splat& splat = splats.emplace_back(Splat{{north + 0.5, 0, -east - 0.5}, {0.3F, -2, 0.3F}, 4});
    if (north < 0 && east >= 0) {
      splat.sh[1] = {-1, -1, 1};
    } else {
      splat.sh[0] = {-kFull, -kFull, -kFull};
      splat.sh[0][north < 0 ? 2 : int(east >= 0)] = kFull;
    }
  }
  splats.push_back(
      {{0, -10, 0}, {3.5F, 0.5F, 0.5F}, 8, {0.92388F, 0, 0.38268F, 0}, {{{kFull, kFull, kFull}}}});
  return splats;
}

TEST(Tiles, CesiumDrawsThemInPlaceAndRefinesThem) {
  MSP_SKIP_WITHOUT_CHECKER("cesium");
  if (!fs::exists(MSP_CHROMIUM)) GTEST_SKIP() << "needs Chromium";
  constexpr int kSize = 256;
  const TempFolder folder;
  const fs::path tileset = folder / "ä #1.tileset.json";
  save_scene(on_map(flag()), tileset, {}, {});
  const std::array heights{400, 60};
  const auto view = [](int height) {
    return Json{{"latitude", 45}, {"longitude", 15}, {"height", 100 + height}}.dump();
  };
  ASSERT_TRUE(run_node({checkers("draw_in_cesium.js"), tileset, folder.path(), std::to_string(kSize),
                        view(heights[0]), view(heights[1])}));

  for (const int index : {0, 1}) {
    const Json drawn = Json::parse(read_bytes(folder / fmt::format("{}.json", index)));
    // The channels that are bright, so many metres east and north of the middle.
    const auto colour_at = [&](double east, double north) {
      const double focal = kSize / 2.0 * std::sqrt(3.0) / heights[index];
      const int pixel = int(kSize / 2.0 - north * focal) * kSize + int(kSize / 2.0 + east * focal);
      std::string bright;
      for (int channel = 0; channel < 3; ++channel)
        bright.append(int(drawn["rgba"][4 * pixel + channel] > 140), "rgb"[channel]);
      return bright;
    };
    EXPECT_EQ(colour_at(-20, 10), "r") << index;
    EXPECT_EQ(colour_at(10, 22), "g") << index;
    EXPECT_EQ(colour_at(-10, -22), "b") << index;
    EXPECT_EQ(colour_at(20, -10), "rg") << index;
    EXPECT_EQ(colour_at(0, 34), "") << index;
    if (index == 0) {
      EXPECT_EQ(drawn["splats"], flag().size() / 4);
    } else {
      EXPECT_EQ(drawn["splats"], flag().size());
      EXPECT_EQ(colour_at(7, 7), "rgb");
      EXPECT_EQ(colour_at(-7, 7), "r");
    }
  }
}

}  // namespace
}  // namespace msp::test
