#include <random>

#include "interchange/formats.h"
#include "interchange/ply_draft.h"
#include "scene/fixtures.h"
#include "support/errors.h"

namespace msp::test {
namespace {

constexpr std::array kEncodings{"ascii", "binary_little_endian", "binary_big_endian"};

// What a PlyDraft starts with.
constexpr Splat kSplat{{1, 2, 3}, {8, 9, 10}, 7, {11, 12, 13, 14}, {{{4, 5, 6}}}};

class PlyReader : public testing::Test {
 protected:
  std::shared_ptr<const SceneSource> open(const std::string& bytes) {
    return open_scene(std::make_shared<MemorySource>("a.ply", std::as_bytes(std::span(bytes))), log.monitor);
  }
  Splat first() { return all_splats(*open(ply.bytes())).at(0); }
  Appearance appearance() { return open(ply.bytes())->summary().appearance; }
  testing::AssertionResult gives(const std::string& bytes, const Splat& splat) {
    return same_splats(all_splats(*open(bytes)), {&splat, 1});
  }
  testing::AssertionResult refuses(const std::string& bytes, Status status, const char* cause) {
    return fails_with(status, cause, [&] { open(bytes); });
  }
  std::string edited(const std::string& from, const std::string& to) const {
    std::string bytes = ply.bytes();
    return bytes.replace(bytes.find(from), from.size(), to);
  }

  PlyDraft ply;
  Log log;
};

TEST_F(PlyReader, EveryEncodingLineEndAndPropertyOrderGivesTheSameSplat) {
  // The first byte of the data is then a line feed, in a little-endian file.
  ply.vertices[0].insert(ply.vertices[0].begin(), {"label", 10, "uchar"});
  std::mt19937 random(1);
  for (const char* line_end : {"\r", "\r\n", "\n"}) {
    for (const char* encoding : kEncodings) {
      ply.format = encoding;
      ply.line_end = line_end;
      EXPECT_TRUE(gives(ply.bytes(), kSplat)) << encoding;
      EXPECT_TRUE(gives("\xef\xbb\xbf" + ply.bytes(), kSplat)) << encoding;
      std::shuffle(ply.vertices[0].begin() + 1, ply.vertices[0].end(), random);
    }
  }
  EXPECT_EQ(log.warnings, "");
}

TEST_F(PlyReader, PropertiesMayHaveAnyScalarType) {
  const std::pair<const char*, double> values[] = {
      {"char", -100},          {"uchar", 200},    {"short", -300},   {"ushort", 60000},
      {"int", -70000},         {"uint", 3e9},     {"int8", -100},    {"uint8", 200},
      {"int16", -300},         {"uint16", 60000}, {"int32", -70000}, {"uint32", 3e9},
      {"int64", -5e9},         {"uint64", 5e9},   {"float32", 0.5},  {"float64", 5000000.125},
      {"double", -5000000.125}};
  for (const char* encoding : kEncodings) {
    ply.format = encoding;
    for (const auto& [type, value] : values) {
      ply.set("y", value, type);
      Splat expected = kSplat;
      expected.position.y = value;
      EXPECT_TRUE(gives(ply.bytes(), expected)) << encoding << " " << type;
    }
  }
}

TEST_F(PlyReader, OtherPropertiesListsAndElementsAreSkipped) {
  ply.vertices[0].insert(ply.vertices[0].begin() + 2, {{"nx", NAN}, {"seen_by", 5, "int", true}});
  ply.vertices.push_back(ply.vertices[0]);
  for (const bool list : {false, true}) {
    ply.face = {{"vertex_indices", 1, "int", list}, {"x", 9, "uchar"}};
    for (const char* encoding : kEncodings) {
      ply.format = encoding;
      EXPECT_TRUE(same_splats(all_splats(*open(ply.bytes())), std::vector(2, kSplat))) << encoding;
    }
  }
  EXPECT_EQ(log.warnings, "");
}

TEST_F(PlyReader, TextMayBeUntidy) {
  ply.format = "ascii";
  EXPECT_TRUE(gives(edited("property float x\n", "\n  PROPERTY\tFloat  X \nobj_info día\n"), kSplat));
  EXPECT_TRUE(gives(edited("\n1 2 3 ", "\n\n \t+1.0\t2e0  .3E1 "), kSplat));
  EXPECT_TRUE(gives(edited("14 \n", "14"), kSplat));
  EXPECT_TRUE(gives(ply.bytes() + "\n \n", kSplat));
  EXPECT_EQ(all_splats(*open(edited(" 7 ", " 1e-60 "))).at(0).opacity, 0);
  EXPECT_EQ(log.warnings, "");
}

TEST_F(PlyReader, LongFilesOfEveryEncodingKeepEachRow) {
  std::vector<Splat> expected(17000, kSplat);
  ply.vertices.resize(expected.size(), ply.vertices[0]);
  for (std::size_t row = 0; row < expected.size(); ++row)
    ply.vertices[row][0].value = expected[row].position.x = double(row);
  for (const char* encoding : kEncodings) {
    ply.format = encoding;
    EXPECT_TRUE(same_splats(all_splats(*open(ply.bytes())), expected)) << encoding;
  }
}

TEST_F(PlyReader, ShIsStoredChannelByChannelAndDegreeFourIsCut) {
  for (int degree = 0; degree <= 4; ++degree) {
    EXPECT_EQ(log.warnings, "");
    const int rest = degree * (degree + 2);
    for (int i = 0; i < 3 * rest; ++i) ply.set(fmt::format("f_rest_{}", i), 100 + i);
    Splat expected = kSplat;
    for (int k = 0; k < std::min(rest, 15); ++k) {
      expected.sh[k + 1] = {float(100 + k), float(100 + rest + k), float(100 + 2 * rest + k)};
    }
    EXPECT_TRUE(gives(ply.bytes(), expected)) << degree;
    EXPECT_EQ(appearance().sh_degree, std::min(degree, 3));
  }
  EXPECT_TRUE(log.mentions("SH degree, 4, is cut to 3"));
}

TEST_F(PlyReader, InfiniteOpacitiesAndZeroSizesAreValidAndOnlyTheNanRowIsDropped) {
  for (const double opacity : {double(NAN), HUGE_VAL, -HUGE_VAL}) {
    ply.vertices.push_back(ply.vertices[0]);
    ply.set("opacity", opacity);
  }
  ply.vertices[0][8].value = -HUGE_VAL;
  std::vector<Splat> expected(3, kSplat);
  expected[0].log_scale.y = -30;
  expected[1].opacity = 20;
  expected[2].opacity = -20;
  for (const char* encoding : kEncodings) {
    ply.format = encoding;
    log.warnings.clear();
    EXPECT_TRUE(same_splats(all_splats(*open(ply.bytes())), expected)) << encoding;
    EXPECT_TRUE(log.mentions("a.ply: dropped 1 of 4 splats"));
  }
}

TEST_F(PlyReader, NoOtherValueMayBeNanOrInfinite) {
  const PlyDraft::Row properties = ply.vertices[0];
  for (const PlyDraft::Property& property : properties) {
    for (const double value : {double(NAN), property.name == "opacity" ? NAN : HUGE_VAL}) {
      ply.vertices.push_back(ply.vertices[0]);
      ply.set(property.name, value);
    }
  }
  ply.vertices.push_back(ply.vertices[0]);
  ply.set("z", -3e38);
  EXPECT_TRUE(gives(ply.bytes(), kSplat));
  EXPECT_TRUE(log.mentions("dropped 29 of 30"));
}

TEST_F(PlyReader, SplatsWithTwoScalesAreFlat) {
  ply.remove("scale_2");
  Splat expected = kSplat;
  expected.log_scale.z = -30;
  EXPECT_TRUE(gives(ply.bytes(), expected));
}

TEST_F(PlyReader, LinearOpacityBecomesALogitAndIsCutAtOne) {
  ply.remove("opacity");
  for (const auto& [linear, logit] : {std::pair{0.75, std::log(3.0)}, {0, -20}, {1, 20}, {2.5, 20}}) {
    EXPECT_EQ(log.warnings, "");
    ply.set("opacity_linear", linear);
    EXPECT_FLOAT_EQ(first().opacity, float(logit));
  }
  EXPECT_TRUE(log.mentions("opacity of 1 splats is above 1"));
}

TEST_F(PlyReader, PlainColoursStandInForSh) {
  ply.set("red", 1, "uchar");
  EXPECT_TRUE(gives(ply.bytes(), kSplat));
  for (const char* name : {"f_dc_0", "f_dc_1", "f_dc_2"}) ply.remove(name);
  for (const auto& [type, white] : {std::pair{"uchar", 255.0}, {"ushort", 65535.0}, {"float", 1.0}}) {
    ply.set("red", white, type);
    ply.set("green", white / 5, type);
    ply.set("blue", 0, type);
    EXPECT_LT(length(first().sh[0] * 0.2820948F + Vec3f{0.5, 0.5, 0.5} - Vec3f{1, 0.2F, 0}), 1e-6) << type;
  }
}

TEST_F(PlyReader, TheMipSplattingFilterIsBakedIn) {
  for (const char* name : {"scale_0", "scale_1", "scale_2"}) ply.set(name, std::log(3.0));
  ply.set("opacity", 0);
  ply.set("filter_3D", 4);
  EXPECT_NEAR(std::exp(first().log_scale.z), 5, 1e-5);
  EXPECT_NEAR(1 / (1 + std::exp(-first().opacity)), 0.5 * 0.6 * 0.6 * 0.6, 1e-6);
  EXPECT_TRUE(appearance().antialiased);
}

TEST_F(PlyReader, CommentsSetTheRenderModeAndNeverTurnTheScene) {
  for (const auto& [comment, antialiased] : {std::pair{"SplatRenderMode: mip", true},
                                             {"antialiased 1", true},
                                             {"postshot.anti_aliasing=1", true},
                                             {"SplatRenderMode: default", false},
                                             {"antialiased 0", false},
                                             {"Vertical Axis: z", false}}) {
    ply.comments = fmt::format("comment {}\r\n", comment);
    EXPECT_EQ(appearance().antialiased, antialiased) << comment;
    EXPECT_TRUE(gives(ply.bytes(), kSplat));
  }
  ply.comments = "comment metrosplat background 1 nan 1\ncomment metrosplat near_plane -1\n";
  EXPECT_EQ(appearance().background.x, 0);
  EXPECT_EQ(appearance().near_plane, 0.01F);
  EXPECT_TRUE(log.mentions("invalid comment \"metrosplat near_plane -1\""));
}

TEST_F(PlyReader, DataPastTheListedRowsIsWarnedOf) {
  ply.vertices.push_back(ply.vertices[0]);
  for (const char* encoding : kEncodings) {
    ply.format = encoding;
    log.warnings.clear();
    EXPECT_TRUE(gives(edited("vertex 2", "vertex 1"), kSplat));
    EXPECT_TRUE(log.mentions("ignoring data after the 1 splats"));
  }
}

TEST_F(PlyReader, AFaultyFileIsRefusedWithTheCause) {
  ply.format = "ascii";
  EXPECT_TRUE(refuses("", Status::corrupt, "a.ply: the file is empty"));
  EXPECT_TRUE(refuses("<html>", Status::corrupt, "not a PLY file"));
  EXPECT_TRUE(refuses("\xff\xfep", Status::corrupt, "UTF-16"));
  EXPECT_TRUE(refuses(edited("format ascii 1.0\n", ""), Status::corrupt, "no format line"));
  EXPECT_TRUE(refuses(edited("float y", "half y"), Status::corrupt, "line 5 of the header"));
  EXPECT_TRUE(refuses(edited("vertex 1", "vertex -1"), Status::corrupt, "\"element vertex -1\""));
  EXPECT_TRUE(refuses(edited("element vertex 1\n", ""), Status::corrupt, "\"property float x\""));
  EXPECT_TRUE(refuses(edited("float y", "float x"), Status::corrupt, "two properties named x"));
  EXPECT_TRUE(refuses(edited("rot_3", "other"), Status::corrupt, "lack the property rot_3"));
  EXPECT_TRUE(refuses(edited(" 7 ", " 7,5 "), Status::corrupt, "line 19: \"7,5\" is not a valid number"));
  EXPECT_TRUE(refuses(edited(" 7 ", " "), Status::corrupt, "line 19 has 13 values"));
  EXPECT_TRUE(refuses(edited(" 7 ", " 7 7 "), Status::corrupt, "line 19 has 15 values"));
  ply.set("f_rest_0", 0);
  EXPECT_TRUE(refuses(ply.bytes(), Status::unsupported, "1 f_rest properties"));
}

TEST_F(PlyReader, OtherKindsOfPlyAreRefusedByName) {
  EXPECT_TRUE(refuses(edited("vertex", "point"), Status::unsupported, "no vertex element"));
  ply.vertices[0].resize(3);
  EXPECT_TRUE(refuses(ply.bytes(), Status::unsupported, "plain point cloud"));
}

TEST_F(PlyReader, SizesPastTheLimitsAreRefusedBeforeAnythingIsAllocated) {
  EXPECT_TRUE(refuses(edited("vertex 1", "vertex 4000000000"), Status::corrupt, "truncated"));
  EXPECT_TRUE(refuses(edited("vertex 1", "vertex 5000000000"), Status::corrupt, "truncated"));
  EXPECT_TRUE(refuses(edited("element", "element a 4611686018427387904\nproperty int b\nelement"),
                      Status::corrupt, "truncated"));
  EXPECT_TRUE(gives(edited("element", "element nothing 18446744073709551615\nelement"), kSplat));
  EXPECT_TRUE(refuses("ply\n" + std::string(2 << 20, 'x'), Status::corrupt, "line 2 is longer"));
  for (int line = 0; line < 140000; ++line) ply.comments += "comment\n";
  EXPECT_TRUE(refuses(ply.bytes(), Status::unsupported, "header is longer"));
}

TEST_F(PlyReader, EveryTruncationIsRefused) {
  ply.set("rot_3", 1);
  for (const bool list : {false, true}) {
    ply.vertices[0].insert(ply.vertices[0].begin(), {list ? "b" : "a", 0, "int", list});
    for (const char* encoding : kEncodings) {
      ply.format = encoding;
      const std::string bytes = ply.bytes();
      // Text is whole without the space and the line end after its last number.
      for (std::size_t length = 0; length < bytes.size() - (ply.format == "ascii" ? 2 : 0); ++length) {
        ASSERT_TRUE(refuses(bytes.substr(0, length), Status::corrupt, "a.ply: "))
            << encoding << " " << length;
      }
    }
  }
}

TEST_F(PlyReader, AFlippedBitGivesAnErrorOrASceneThatSaves) {
  ply.face = {{"vertex_indices", 1, "int", true}};
  ply.set("filter_3D", 0.5);
  std::mt19937 random(2);
  int refused = 0;
  for (int round = 0; round < 900; ++round) {
    ply.format = kEncodings[round % 3];
    std::string bytes = ply.bytes();
    bytes[random() % bytes.size()] ^= char(1 << random() % 8);
    std::shared_ptr<const SceneSource> scene;
    try {
      scene = open(bytes);
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("a.ply: ")) << error.what();
      ++refused;
    }
    EXPECT_NO_THROW(scene ? mscene_bytes(*scene) : "") << round;
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace msp::test
