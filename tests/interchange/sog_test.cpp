#include <webp/encode.h>
#include <zip.h>

#include <nlohmann/json.hpp>
#include <random>

#include "interchange/formats.h"
#include "interchange/likeness.h"
#include "interchange/ply_draft.h"
#include "interchange/sog/codebook.h"
#include "interchange/sog/palette.h"
#include "support/checkers.h"
#include "support/errors.h"
#include "support/files.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

class Sog : public testing::Test {
 protected:
  Sog() {
    save_scene(random_scene(200, {2}), path, {}, {});
    meta = Json::parse(read_bytes(path));
  }
  std::vector<Splat> read(const fs::path& file) { return all_splats(*open_scene(file, log.monitor)); }
  std::vector<Splat> read_with(const char* pointer, const Json& value) {
    Json edited = meta;
    edited[Json::json_pointer(pointer)] = value;
    write_bytes(path, edited.dump());
    return read(path);
  }
  testing::AssertionResult refuses(const char* pointer, const Json& value, const char* cause,
                                   Status status = Status::corrupt) {
    return fails_with(status, cause, [&] { read_with(pointer, value); });
  }
  testing::AssertionResult agrees_with_splat_transform(const fs::path& file) {
    if (auto ran = splat_transform(file, other / "theirs.ply"); !ran) return ran;
    return alike(read(file), all_splats(*open_scene(other / "theirs.ply", {})));
  }

  TempFolder folder, other;
  fs::path path = folder / "meta.json";
  Json meta;
  Log log;
};

TEST_F(Sog, Version1IsReadAsSplatTransformReadsIt) {
  MSP_SKIP_WITHOUT_SPLAT_TRANSFORM();
  for (const char* key : {"version", "count"}) meta.erase(key);
  for (const char* group : {"scales", "sh0", "shN"}) meta[group].erase("codebook");
  meta["means"]["shape"] = {200, 3};
  meta["scales"].update({{"mins", {-5, -6, -7}}, {"maxs", {-1, -2, -3}}});
  meta["sh0"].update({{"mins", {-1, -2, -3, -4}}, {"maxs", {2, 3, 4, 5}}});
  meta["shN"] = {{"mins", -0.5}, {"maxs", 0.75}, {"files", meta["shN"]["files"]}};
  write_bytes(path, meta.dump());
  EXPECT_TRUE(agrees_with_splat_transform(path));
}

TEST_F(Sog, Version3IsReadAsSplatTransformReadsIt) {
  MSP_SKIP_WITHOUT_SPLAT_TRANSFORM();
  ASSERT_TRUE(splat_transform(path, other / "a.sog", {"--sog-version", "3"}));
  EXPECT_TRUE(agrees_with_splat_transform(other / "a.sog"));
  EXPECT_EQ(log.warnings, "");
}

TEST_F(Sog, WhatVersion3HoldsBeyondOurSplatsIsCutWithAWarning) {
  MSP_SKIP_WITHOUT_SPLAT_TRANSFORM();
  PlyDraft ply;
  ply.remove("opacity");
  ply.set("opacity_linear", 1.5);
  for (int i = 0; i < 72; ++i) ply.set(fmt::format("f_rest_{}", i), 0.01 * i);
  ply.vertices.push_back(ply.vertices[0]);
  ply.set("x", -1);
  ply.set("f_rest_30", -0.5);
  ply.set("opacity_linear", 0.5);
  write_bytes(other / "a.ply", ply.bytes());
  ASSERT_TRUE(splat_transform(other / "a.ply", other / "a.sog", {"--sog-version", "3"}));
  EXPECT_TRUE(agrees_with_splat_transform(other / "a.sog"));
  EXPECT_TRUE(log.mentions("SH degree, 4, is cut to 3"));
  EXPECT_TRUE(log.mentions("opacity of 1 splats is above 1"));
}

TEST_F(Sog, AFolderThatAUserHasZippedOpens) {
  zip_t* archive = zip_open((other / "a.SOG").c_str(), ZIP_CREATE, nullptr);
  for (const fs::path& file : fs::directory_iterator(folder.path())) {
    const std::string name = "día/" + (file == path ? "Meta.JSON" : file.filename().string());
    ASSERT_GE(zip_file_add(archive, name.c_str(), zip_source_file(archive, file.c_str(), 0, 0), 0), 0);
  }
  ASSERT_EQ(zip_close(archive), 0);
  EXPECT_TRUE(same_splats(read(other / "a.SOG"), read(path)));
}

TEST_F(Sog, ABundlesChecksumsAreTested) {
  save_scene(random_scene(200, {}), other / "a.sog", {}, {});
  std::string bytes = read_bytes(other / "a.sog");
  bytes[bytes.find("\"count\":200") + 8] = '1';
  write_bytes(other / "a.sog", bytes);
  EXPECT_TRUE(fails_with(Status::corrupt, "\"meta.json\": CRC error", [&] { read(other / "a.sog"); }));
}

TEST_F(Sog, TwoCanShareAFolder) {
  save_scene(random_scene(7, {}), folder / "b-meta.json", {}, {});
  EXPECT_EQ(read(folder / "b-meta.json").size(), 7);
  EXPECT_EQ(read(path).size(), 200);
}

TEST_F(Sog, AFaultyMetaIsRefusedWithTheCause) {
  EXPECT_TRUE(refuses("/version", 4, "version 4", Status::unsupported));
  EXPECT_TRUE(refuses("/lodLevels", 3, "levels of detail", Status::unsupported));
  EXPECT_TRUE(refuses("/count", -1, "\"count\" is -1, which is not a count"));
  EXPECT_TRUE(refuses("/count", 1e12, "too many", Status::unsupported));
  EXPECT_TRUE(refuses("/count", 1000, "means_l.webp: its 16 by 16 pixels are too few"));
  EXPECT_TRUE(refuses("/quats", nullptr, "\"quats\" is missing"));
  EXPECT_TRUE(refuses("/means/mins", {1, 2}, "means: \"mins\" has 2 numbers"));
  EXPECT_TRUE(refuses("/means/files", Json::array({"a"}), "means: \"files\" has 1 names, not 2"));
  EXPECT_TRUE(refuses("/sh0/codebook/9", "x", "sh0: \"codebook\" is not an array of numbers"));
  EXPECT_TRUE(refuses("/shN/bands", 3, "does not suit its bands"));
  EXPECT_TRUE(refuses("/shN/count", 9999, "entries, not 9999"));
  EXPECT_TRUE(refuses("/quats/files/0", "absent.webp", "absent.webp", Status::io));
  EXPECT_TRUE(refuses("/quats/files/0", "../quats.webp", "not a file in its folder"));
}

TEST_F(Sog, AnImageThatWasCompressedWithLossIsRefused) {
  const std::vector<std::uint8_t> grey(16 * 16 * 3, 128);
  std::uint8_t* webp = nullptr;
  const std::size_t size = WebPEncodeRGB(grey.data(), 16, 16, 16 * 3, 90, &webp);
  write_bytes(folder / "scales.webp", {reinterpret_cast<const char*>(webp), size});
  WebPFree(webp);
  EXPECT_TRUE(
      fails_with(Status::corrupt, "scales.webp: it has been compressed with loss", [&] { read(path); }));
}

TEST_F(Sog, SplatsWhoseCodesStandForNothingAreDroppedAndCounted) {
  // Each has an entry of its own.
  EXPECT_EQ(read_with("/shN/count", 150).size(), 150);
  EXPECT_TRUE(log.mentions("dropped 50 of 200 splats"));
  EXPECT_TRUE(read_with("/scales/codebook", Json::array()).empty());
  EXPECT_EQ(read_with("/scales/codebook/0", nullptr).size(), 200);
}

TEST_F(Sog, FlatSplatsHaveNoThickness) { EXPECT_EQ(read_with("/model", "2dgs").at(0).log_scale.z, -30); }

TEST(SogCodebook, ComesNearTheLeastErrorThatTheoryAllows) {
  std::mt19937 random(1);
  std::vector<float> samples(100000);
  std::ranges::generate(samples, [&] { return std::normal_distribution<float>()(random); });
  const sog::Codebook codebook = sog::fit_codebook(samples);
  double sum = 0;
  for (const float value : samples) sum += std::pow(value - codebook[sog::code_of(value, codebook)], 2);
  // Panter and Dite's mean squared error for many levels and a normal distribution.
  const double least = std::sqrt(3.0) * std::numbers::pi / 2 / (256 * 256);
  EXPECT_LT(sum / double(samples.size()), 1.1 * least);
}

TEST(SogPalette, FindsTheClustersThatThereAre) {
  constexpr std::size_t kDimensions = 9, kClusters = 500, kSamples = 10 * kClusters;
  std::mt19937 random(1);
  std::vector<float> samples(kSamples * kDimensions);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const float value = std::normal_distribution<float>()(random);
    samples[i] = i < kClusters * kDimensions ? value : samples[i % (kClusters * kDimensions)] + 1e-3F * value;
  }
  const sog::Palette palette(samples, kDimensions, 2 * kClusters, {});
  EXPECT_LE(palette.size(), 2 * kClusters);
  std::vector<std::size_t> owners(palette.size(), kClusters);
  std::size_t strays = 0;
  for (std::size_t i = 0; i < kSamples; ++i) {
    std::size_t& owner = owners.at(palette.find(&samples[i * kDimensions]));
    if (owner == kClusters) owner = i % kClusters;
    strays += owner != i % kClusters ? 1 : 0;
  }
  EXPECT_LT(strays, kSamples / 100);
}

}  // namespace
}  // namespace msp::test
