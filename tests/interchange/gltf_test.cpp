#include <gmock/gmock.h>

#include "interchange/formats.h"
#include "interchange/gltf_files.h"
#include "interchange/likeness.h"
#include "support/errors.h"
#include "support/full_disk.h"

namespace msp::test {
namespace {

const std::string kPrefix = "KHR_gaussian_splatting:";
const std::string kPrimitive = "/meshes/0/primitives/0",
                  kExtension = kPrimitive + "/extensions/KHR_gaussian_splatting";
constexpr std::array kGltfNames{"a.glb", "a.spz.glb", "ä 100%.GLTF", "a.SPZ.gltf"};
constexpr Move kHalfTurnAboutZ{{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}};

Tolerances tolerances_of(std::string_view name) {
  return name.starts_with("a.spz") || name.starts_with("a.SPZ") ? kSpzSteps : Tolerances{};
}

Glb glb_of(const SceneSource& scene, const char* name = "a.glb") {
  const TempFolder folder;
  save_scene(scene, folder / name, {}, {});
  return Glb::parse(read_bytes(folder / name));
}

std::shared_ptr<const SceneSource> open_glb(std::string_view bytes, const Monitor& monitor = {},
                                            SpzAxes axes = SpzAxes::spec, const char* name = "a.glb") {
  return open_scene(std::make_shared<MemorySource>(name, std::as_bytes(std::span(bytes))), monitor,
                    {.spz_axes = axes});
}

Json& at(Glb& glb, const std::string& pointer) { return glb.json[Json::json_pointer(pointer)]; }

Json& accessor_of(Glb& glb, const std::string& attribute) {
  return glb.json["accessors"][at(glb, kPrimitive + "/attributes/" + attribute).get<int>()];
}

Json& view_of(Glb& glb, const std::string& attribute) {
  return glb.json["bufferViews"][accessor_of(glb, attribute)["bufferView"].get<int>()];
}

TEST(Gltf, KeepsSplatsInEveryContainerAndDegree) {
  const TempFolder folder;
  for (const char* name : kGltfNames) {
    for (const auto& [count, degree] : {std::pair{0, 0}, {1, 1}, {300, 2}, {10000, 3}}) {
      Log log;
      save_scene(random_scene(count, {degree}), folder / name, {}, log.monitor);
      const auto scene = open_scene(folder / name, log.monitor);
      EXPECT_TRUE(alike(all_splats(*scene), random_splats(count, degree), tolerances_of(name))) << name;
      EXPECT_EQ(scene->summary().appearance.sh_degree, degree);
      EXPECT_EQ(log.warnings, "");
    }
  }
}

TEST(Gltf, KeepsTheRenderModeTheGeoreferenceAndAFarPlace) {
  const TempFolder folder;
  const std::vector<Splat> splats = moved(random_splats(100, 1), {500000, 4982950, 0});
  const PageStore scene({1, true, {0, 0.5F, 1}}, make_pages(splats), {}, 0,
                        Georeference{"EPSG:32633", {}, {0, 0, 7}});
  for (const char* name : kGltfNames) {
    save_scene(scene, folder / name, {}, {});
    const auto copy = open_scene(folder / name, {});
    EXPECT_TRUE(alike(all_splats(*copy), splats, tolerances_of(name))) << name;
    const SceneSummary& summary = copy->summary();
    EXPECT_TRUE(summary.appearance.antialiased);
    EXPECT_EQ(summary.appearance.background.y, 0.5F);
    EXPECT_EQ(summary.georeference.value().crs, "EPSG:32633");
    EXPECT_EQ(summary.georeference.value().translation.z, 7);
  }
}

TEST(Gltf, WritesATiltedSplatInTheSpecificationsAxesOrderAndUnits) {
  Splat splat{{1, 2, -3}, {0, std::log(0.5F), std::log(0.25F)}, 0, {1.6F, 0, 1.2F, 0}};
  splat.sh = {{{0, 2, -2}, {0.5F, 0, 0}, {0, 0.25F, 0}, {0, 0, 0.5F}}};
  Glb glb = glb_of(scene_of({splat}, {1}));
  const auto stored = [&](const std::string& attribute) {
    const Json& view = view_of(glb, attribute);
    return glb.buffer.substr(view["byteOffset"], view["byteLength"]);
  };
  const auto expect_floats = [&](const std::string& attribute, const std::vector<float>& expected) {
    std::vector<float> values(stored(attribute).size() / 4);
    std::memcpy(values.data(), stored(attribute).data(), 4 * values.size());
    EXPECT_THAT(values, testing::Pointwise(testing::FloatEq(), expected)) << attribute;
  };
  expect_floats("POSITION", {-1, -2, -3});
  expect_floats(kPrefix + "ROTATION", {-0.6F, 0, 0.8F, 0});
  expect_floats(kPrefix + "SCALE", {1, 0.5F, 0.25F});
  expect_floats(kPrefix + "OPACITY", {0.5F});
  expect_floats(kPrefix + "SH_DEGREE_0_COEF_0", {0, 2, -2});
  expect_floats(kPrefix + "SH_DEGREE_1_COEF_0", {-0.5F, 0, 0});
  expect_floats(kPrefix + "SH_DEGREE_1_COEF_1", {0, 0.25F, 0});
  expect_floats(kPrefix + "SH_DEGREE_1_COEF_2", {0, 0, -0.5F});
  // Half of white in sRGB is 0.214 of it in linear light.
  EXPECT_EQ(stored("COLOR_0"), bytes_of<std::uint8_t>({55, 255, 0, 128}));
}

TEST(Gltf, ItsSpzIsInGltfsAxes) {
  Glb glb = glb_of(random_scene(100, {3}), "a.spz.glb");
  const std::string spz = glb.buffer.substr(0, at(glb, "/bufferViews/0/byteLength"));
  EXPECT_TRUE(alike(all_splats(*open_glb(spz, {}, SpzAxes::ply, "a.spz")), random_splats(100, 3), kSpzSteps,
                    kHalfTurnAboutZ));
}

TEST(Gltf, PassesTheValidator) {
  MSP_SKIP_WITHOUT_CHECKER("gltf-validator");
  const TempFolder folder;
  std::vector<std::string> files;
  for (const int count : {0, 501}) {
    for (const char* name : kGltfNames) {
      files.push_back(folder / (std::to_string(count) + name));
      save_scene(random_scene(count, {3, true}), files.back(), {}, {});
    }
  }
  EXPECT_TRUE(is_valid_gltf(files));
  Glb wrong = glb_of(random_scene(5, {0}));
  at(wrong, "/accessors/0/max/0") = -100;
  write_bytes(folder / "wrong.glb", wrong.bytes());
  EXPECT_FALSE(is_valid_gltf({folder / "wrong.glb"}));
}

TEST(Gltf, SplatTransformReadsTheSameSplats) {
  MSP_SKIP_WITHOUT_SPLAT_TRANSFORM();
  const TempFolder folder;
  save_scene(random_scene(300, {3}), folder / "a.glb", {}, {});
  ASSERT_TRUE(splat_transform(folder / "a.glb", folder / "b.ply"));
  EXPECT_TRUE(alike(all_splats(*open_scene(folder / "b.ply", {})), random_splats(300, 3)));
}

TEST(Gltf, AnotherWritersFileMatchesItsPly) {
  MSP_SKIP_WITHOUT_DATA("splats");
  EXPECT_TRUE(alike(all_splats(*open_scene(real_data("splats/converted/train-1000.glb"), {})),
                    all_splats(*open_scene(real_data("splats/train-1000.ply"), {}))));
}

TEST(Gltf, NodesMoveTurnAndScaleEachInstance) {
  // In glTF's axes, a quarter turn about x inside one about z, twice the size, and shifted by (1, 2, 3).
  const Json parent{{"matrix", {0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 1, 2, 3, 1}},
                    {"children", Json::array({0})}};
  const Move move{{{0, 0, -1}, {1, 0, 0}, {0, -1, 0}}, 2, {-1, -2, 3}};
  for (const char* name : {"a.glb", "a.spz.glb"}) {
    Glb glb = glb_of(random_scene(300, {3}), name);
    const std::vector<Splat> splats = all_splats(*open_glb(glb.bytes()));
    at(glb, "/nodes/0/rotation") = {std::sqrt(0.5), 0, 0, std::sqrt(0.5)};
    at(glb, "/nodes/1") = parent;
    at(glb, "/nodes/2") = {{"mesh", 0}, {"translation", {0, 0, 100}}, {"scale", {3, 3, 3}}};
    at(glb, "/scenes/0/nodes/0") = 1;
    EXPECT_TRUE(alike(all_splats(*open_glb(glb.bytes())), splats, {}, move));
    at(glb, "/scenes/1/nodes/0") = 2;
    at(glb, "/scene") = 1;
    EXPECT_TRUE(alike(all_splats(*open_glb(glb.bytes())), splats, {}, {{}, 3, {0, 0, 100}}));
    at(glb, "/scenes/1/nodes/1") = 1;
    EXPECT_EQ(open_glb(glb.bytes())->summary().splats, 600);
  }
}

TEST(Gltf, ReadsInterleavedAndQuantisedAttributesFromAnEmbeddedBuffer) {
  Glb glb = glb_of(scene_of({{}, {}}));
  // Twelve bytes a splat: (0, 0, 0, 127), (255, 51, 51, 51) and (1, 2, 3, -); then (0, 127, 0, 0), the same,
  // and (4, 5, -6, -).
  at(glb, "/buffers/0") = {{"byteLength", 24},
                           {"uri", "data:application/octet-stream;base64,AAAAf/8zMzMBAgMAAH8AAP8zMzMEBfoA"}};
  at(glb, "/bufferViews") = {{{"buffer", 0}, {"byteLength", 24}, {"byteStride", 12}}};
  const auto place = [&](const std::string& attribute, int offset, int type, bool is_normalised) {
    accessor_of(glb, attribute)
        .update({{"bufferView", 0},
                 {"byteOffset", offset},
                 {"componentType", type},
                 {"normalized", is_normalised}});
  };
  place(kPrefix + "ROTATION", 0, 5120, true);
  place(kPrefix + "SCALE", 4, 5121, true);
  place(kPrefix + "OPACITY", 7, 5121, true);
  place("POSITION", 8, 5120, false);
  place(kPrefix + "SH_DEGREE_0_COEF_0", 0, 5120, true);
  const Vec3f log_scale{0, std::log(0.2F), std::log(0.2F)};
  std::vector<Splat> expected{{{-1, -2, 3}, log_scale, std::log(0.25F)},
                              {{-4, -5, -6}, log_scale, std::log(0.25F), {0, 0, 1, 0}}};
  expected[1].sh[0].y = 1;
  EXPECT_TRUE(alike(all_splats(*open_glb(glb.json.dump())), expected));
}

TEST(Gltf, WarnsOfWhatItChangesOrLeavesOut) {
  Glb glb = glb_of(scene_of({{}, {{1, 0, 0}}}));
  at(glb, kExtension + "/colorSpace") = "lin_rec709_display";
  at(glb, "/meshes/0/primitives/1/attributes/POSITION") = 0;
  at(glb, "/extensionsUsed/-") = "EXT_mesh_gpu_instancing";
  glb.buffer.replace(view_of(glb, kPrefix + "SCALE")["byteOffset"].get<int>(), 4, bytes_of<float>({-1}));
  Log log;
  const std::vector<Splat> splats = all_splats(*open_glb(glb.bytes(), log.monitor));
  ASSERT_EQ(splats.size(), 1);
  EXPECT_NEAR(colour_along(splats[0], {0, 0, 1}).x, 0.7354, 1e-4);
  EXPECT_TRUE(log.mentions("linear light"));
  EXPECT_TRUE(log.mentions("one instance for each node"));
  EXPECT_TRUE(log.mentions("ignoring 1 of its primitives"));
  EXPECT_TRUE(log.mentions("dropped 1 of 2"));
}

TEST(Gltf, RefusesAWrongFieldByName) {
  const Glb plain = glb_of(random_scene(5, {1}));
  const auto refuses = [](Glb glb, const std::string& pointer, const Json& value, Status status,
                          std::string_view text) {
    at(glb, pointer) = value;
    return fails_with(status, text, [&] { open_glb(glb.bytes()); });
  };
  const Status corrupt = Status::corrupt, unsupported = Status::unsupported;
  const struct {
    std::string pointer;
    Json value;
    Status status;
    const char* text;
  } cases[] = {
      {"/asset/version", "1.0", Status::version, "a.glb: it is glTF 1.0"},
      {"/extensionsRequired/0", "EXT_meshopt_compression", unsupported,
       "needs the extension EXT_meshopt_compression"},
      {"/nodes/0/children/0", 0, corrupt, "nodes[0]: it has two parents, or is its own ancestor"},
      {"/nodes/0/scale", {1, 2, 1}, unsupported, "nodes[0]: the transform has an uneven scale"},
      {"/nodes/0/mesh", 3, corrupt, "meshes[3]: it is missing"},
      {kPrimitive + "/extensions", nullptr, unsupported, "it holds no splats"},
      {kPrimitive + "/mode", 4, corrupt, "its mode is not points"},
      {kExtension + "/kernel", "cube", unsupported, "its kernel is \"cube\""},
      {kPrimitive + "/attributes/" + kPrefix + "SH_DEGREE_2_COEF_4", 0, corrupt,
       "SH_DEGREE_2_COEF_0\" is missing"},
      {"/accessors/0/count", 1e15, corrupt, "accessors[0]: it is cut short"},
      {"/accessors/0/count", -1, corrupt, "not a count"},
      {"/accessors/2/count", 4, corrupt, "accessors[2]: it has 4 elements, for 5 positions"},
      {"/accessors/2/type", "VEC3", corrupt, "its type is VEC3, not VEC4"},
      {"/accessors/2/sparse/count", 1, unsupported, "it is sparse"},
      {"/bufferViews/0/byteStride", 4, corrupt, "bufferViews[0]: its stride is 4"},
      {"/buffers/0/byteLength", 9999, corrupt, "buffers[0]: it is cut short"},
      {"/buffers/0/uri", "data:;base64,a?", corrupt, "not in base 64"},
      {"/buffers/0/uri", "a.bin", unsupported, "must be opened by its path"},
  };
  for (const auto& [pointer, value, status, text] : cases)
    EXPECT_TRUE(refuses(plain, pointer, value, status, text)) << pointer;
  EXPECT_TRUE(refuses(glb_of(random_scene(5, {1}), "a.spz.glb"), "/accessors/0/count", 6, corrupt,
                      "holds 5 splats, and 6 are listed"));
}

TEST(Gltf, ReadsBuffersOnlyFromItsOwnFolder) {
  const TempFolder folder;
  Glb glb = glb_of(random_scene(5, {0}));
  write_bytes(folder / "outside.bin", glb.buffer);
  const auto open_with = [&](const std::string& uri) {
    at(glb, "/buffers/0/uri") = uri;
    write_bytes(folder / "in/a.gltf", glb.json.dump());
    open_scene(folder / "in/a.gltf", {});
  };
  for (const std::string& uri : {std::string("%2e%2E/outside.bin"), (folder / "outside.bin").string()})
    EXPECT_TRUE(fails_with(Status::corrupt, "not a file in its folder", [&] { open_with(uri); }));
  EXPECT_TRUE(fails_with(Status::unsupported, "must be a file in its folder",
                         [&] { open_with("file://" + (folder / "outside.bin").string()); }));
  EXPECT_TRUE(fails_with(Status::io, "lost.bin: cannot read", [&] { open_with("lost.bin"); }));
}

TEST(Gltf, EveryTruncationIsRefusedAndNoDamageEscapesAsAnotherFailure) {
  for (const char* name : {"a.glb", "a.spz.glb"}) {
    const std::string bytes = glb_of(random_scene(2, {0}), name).bytes();
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      EXPECT_TRUE(fails_with(Status::corrupt, "a.glb: ", [&] { open_glb(bytes.substr(0, at)); })) << at;
      std::string damaged = bytes;
      damaged[at] ^= 0x08;
      try {
        EXPECT_LE(open_glb(damaged)->summary().splats, 2);
      } catch (const Error& error) {
        EXPECT_NE(error.status(), Status::internal);
        EXPECT_THAT(error.what(), testing::StartsWith("a.glb: "));
      }
    }
  }
}

TEST(Gltf, AFailedSaveLeavesTheEarlierFiles) {
  const TempFolder folder;
  save_scene(random_scene(3, {0}), folder / "a.gltf", {}, {});
  const FullDisk full(10000);
  EXPECT_TRUE(fails_with(Status::io, "cannot write",
                         [&] { save_scene(random_scene(1000, {3}), folder / "a.gltf", {}, {}); }));
  EXPECT_TRUE(alike(all_splats(*open_scene(folder / "a.gltf", {})), random_splats(3, 0)));
  EXPECT_EQ(count_files(folder), 2);
}

// It claims a size, and has no tiles to read.
class Claim final : public SceneSource {
 public:
  const SceneSummary& summary() const override { return summary_; }
  std::optional<TrainingRecord> training() const override { return {}; }
  TileSummary tile(std::uint64_t) const override { throw std::logic_error("a tile was read"); }
  std::vector<Page> read_tile(std::uint64_t, WithOptimiser) const override {
    throw std::logic_error("a tile was read");
  }
  std::uint64_t bytes_read() const override { return 0; }

 private:
  SceneSummary summary_{{3}, 18'000'000, 3000, {{}, {1, 1, 1}}};
};

TEST(Gltf, ASceneTooLargeForAGlbIsRefusedAtOnce) {
  EXPECT_TRUE(fails_with(Status::unsupported, "a GLB ends at 4 GiB", [] { glb_of(Claim()); }));
}

}  // namespace
}  // namespace msp::test
