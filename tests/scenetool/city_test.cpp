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

TEST(BenchCity, RefusesAnUnknownOrder) {
  EXPECT_THAT(run({"bench", "city", "--views", "8"}), Exits(2, "neither scattered nor survey"));
  EXPECT_THAT(run({"bench"}), Exits(2, "subcommand"));
}

}  // namespace
}  // namespace msp::test
