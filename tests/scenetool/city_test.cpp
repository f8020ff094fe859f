#include "tool.h"

namespace msp::test {
namespace {

using nlohmann::json;

TEST(SynthCity, WritesACaptureOfTheGivenAreaAndViews) {
  const TempFolder folder;
  const auto synth = [&](const char* area, const Arguments& options) {
    Arguments arguments{"synth", "city",     "-o", folder / "city", "--area", area, "--width",
                        "32",    "--height", "18", "--json"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    return run(arguments);
  };
  EXPECT_EQ(synth("0.25", {}).json().at("images"), 20);
  const json made = synth("0.04", {"--views", "3", "--seed", "4"}).json();
  EXPECT_EQ(made.at("images"), 3);
  EXPECT_GT(made.at("points"), 0);
  EXPECT_THAT(synth("0", {}), Exits(2, "--area"));
  EXPECT_THAT(synth("1e30", {}), Exits(2, "area"));
}

TEST(SynthDrive, WritesALogOfTheGivenLengthAndRig) {
  const TempFolder folder;
  const auto synth = [&](const char* length, const Arguments& options) {
    Arguments arguments{"synth",          "drive", "-o",       folder / "log", "--length", length,
                        "--width",        "32",    "--height", "18",           "--beams",  "4",
                        "--azimuth-step", "5",     "--json"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    return run(arguments);
  };
  EXPECT_EQ(synth("17", {}).json().at("images"), 50);
  EXPECT_EQ(synth("34", {"--frame-rate", "2", "--cameras", "6", "--no-shutter"}).json().at("images"), 24);
  EXPECT_THAT(synth("17", {"--cameras", "7"}), Exits(2, "--cameras"));
  EXPECT_THAT(synth("1e30", {}), Exits(2, "length"));
}

TEST(BenchFlight, OpensWithOneReadAndFliesWithoutHoles) {
  const TempFolder folder;
  const std::string city = folder / "city.mscene";
  const json flight =
      run_json({"bench", "flight", "--splats", "90k", "-o", city, "--downscale", "20", "--seconds", "0.3"});
  EXPECT_EQ(flight.at("splats"), 90000);
  EXPECT_EQ(flight.at("opening_bytes"), 16384);
  EXPECT_GT(flight.at("first_picture_bytes"), 16384);
  EXPECT_EQ(flight.at("frames_with_holes"), 0);
  EXPECT_GT(flight.at("most_splats_drawn"), 0);
  EXPECT_EQ(run_json({"info", city}).at("levels"), flight.at("levels"));
  EXPECT_THAT(run({"bench", "flight", "--city", city, "--splats", "1"}), Exits(2, "excludes"));
}

TEST(BenchCity, RefusesAnUnknownOrder) {
  EXPECT_THAT(run({"bench", "city", "--views", "8"}), Exits(2, "neither scattered nor survey"));
  EXPECT_THAT(run({"bench"}), Exits(2, "subcommand"));
}

}  // namespace
}  // namespace msp::test
