// The drive is the conformance file. Its street has 5 splats, and so has an actor that appears at 0.5 s.
#include "tool.h"

namespace msp::test {
namespace {

using testing::HasSubstr;

constexpr const char* kDrive = MSP_CONFORMANCE "/drive.mscene";

TEST(RebuiltDrive, InfoListsItsActors) {
  const nlohmann::json info = run_json({"info", kDrive});
  EXPECT_EQ(info["actors"], 2);
  EXPECT_EQ(info["drive"], nlohmann::json::parse(R"({
      "frames": 3, "first_time": 0, "last_time": 3, "cameras": 1, "lidars": 1, "actor_splats": 5, "actors": [
      {"name": "unseen", "kind": "Van", "splats": 0, "size": [4.5, 1.75, 1.5], "appears": null, "leaves": null},
      {"name": "camión", "kind": "Truck", "splats": 5, "size": [4.5, 1.75, 1.5], "appears": 0.5, "leaves": 4}]})"));
  EXPECT_THAT(run({"info", kDrive}).out, HasSubstr("camión: Truck, 5 splats, from 0.5 to 3 s"));
}

TEST(RebuiltDrive, ConvertKeepsItOrFreezesIt) {
  const TempFolder folder;
  const std::string scene = folder / "out.mscene", ply = folder / "out.ply";
  run_json({"convert", kDrive, scene, "--encoding", "compact"});
  EXPECT_EQ(run_json({"info", scene})["drive"], run_json({"info", kDrive})["drive"]);
  EXPECT_THAT(run({"convert", kDrive, ply}), Exits(0, "frozen at its first frame"));
  EXPECT_EQ(run_json({"info", ply})["splats"], 5);
  EXPECT_EQ(run_json({"convert", kDrive, kDrive, scene, "--time", "2"})["splats"], 20);
  EXPECT_TRUE(run_json({"info", scene})["drive"].is_null());
  EXPECT_THAT(run({"convert", kDrive, scene, "--time", "-1"}), Exits(0, "-1 s is outside the drive"));
  EXPECT_THAT(run({"convert", kDrive, scene, "--time", "soon"}), Exits(2, "'soon' is not a number"));
  EXPECT_THAT(run({"convert", ply, scene, "--time", "2"}), Exits(2, "--time goes with a drive"));
}

}  // namespace
}  // namespace msp::test
