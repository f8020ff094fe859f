// What the sensors see once the vehicle, the actors and the rig have been changed.
#include "interchange/formats.h"
#include "simulate/lane.h"
#include "support/errors.h"
#include "support/files.h"

namespace msp::test::lane {
namespace {

using simulate::Simulation;
using testing::Contains;
using testing::Each;
using testing::Not;

class Edits : public OnLane {};
MSP_ON_EVERY_DEVICE(Edits);

constexpr Vec3d kBackOfCar{13, 3, 0.75}, kBackOfVan{18, -4, 1}, kWall{30, 0, 3};

// Where a lidar that stands level at `place` and goes along x has found the points with this label.
Box world_points(const Scan& sweep, float label, const Vec3d& place, double speed) {
  Box box;
  for (std::size_t ray = 0; ray < sweep.returns.size(); ++ray) {
    if (sweep.labels[ray] != label || sweep.range(ray) == 0) continue;
    const Vec3d own = cast<double>(sweep.returns[ray].position);
    const double time = -0.1 * std::atan2(own.y, own.x) / (2 * std::numbers::pi);
    box.include(place + own + Vec3d{speed * time, 0, 0});
  }
  return box;
}

TEST_P(Edits, AnEmptyScenarioReplaysTheDrive) {
  const Shot shot = shot_of("{}", 0.25);
  EXPECT_THAT(shot.camera.pose.position, IsAt(2.25, 0, 1.5));
  EXPECT_EQ(shot.label({14, 3, 0.75}), 1);
  EXPECT_NEAR(shot.depth({14, 3, 0.75}), 14 - 2.25, 0.01);
  EXPECT_GT(shot.colour({14, 3, 0.75}).r, 250);
  EXPECT_EQ(shot.label(kBackOfVan), 2);
  EXPECT_EQ(shot.label(kWall), 0);
  EXPECT_NEAR(shot.depth(kWall), 30 - 2.25, 0.01);
  EXPECT_EQ(shot.photo.front(), (Rgba8{102, 153, 230}));
  EXPECT_EQ(shot.depths.front(), 0);
}

TEST_P(Edits, ALidarFindsTheGroundAndTheWallWhileItMoves) {
  const Scan sweep = scan_of("{}");
  std::size_t on_wall = 0, on_ground = 0;
  for (std::size_t ray = 0; ray < sweep.returns.size(); ++ray) {
    const auto [position, intensity] = sweep.returns[ray];
    const std::size_t step = ray / 6;
    const double time = 0.1 * ((double(step) + 0.5) / 720 - 0.5);
    if (ray % 6 == 0 && position.x > 0 && std::abs(position.y) < 7) {
      EXPECT_NEAR(position.x + 5 * time, 30, 0.02);
      EXPECT_NEAR(intensity, kWallEcho, 0.01);
      ++on_wall;
    } else if (ray % 6 == 5 && position.x > 0 && std::abs(position.y) < 5) {
      EXPECT_NEAR(position.z, -2, 0.02);
      EXPECT_NEAR(intensity, kGroundEcho, 0.01);
      ++on_ground;
    }
  }
  EXPECT_NEAR(double(on_wall), 4 * 13.1, 2);
  EXPECT_NEAR(double(on_ground), 4 * 65.5, 4);
}

TEST_P(Edits, ALidarDropsRaysByTheirChanceAndKeepsTheIntensityOfTheRest) {
  Simulation own = simulation(device(), R"({"lidars": [
      {"azimuths": [160, 200], "beams": 16, "vertical_span": [-20, -13]}]})");
  const Scan sweep = scan(own);
  double kept = 0;
  for (const LidarReturn& found : sweep.returns) {
    if (found.intensity == 0) continue;
    EXPECT_NEAR(found.intensity, kGroundEcho, 0.01);
    ++kept;
  }
  EXPECT_NEAR(kept / double(sweep.returns.size()), 0.5, 0.05);
  EXPECT_EQ(scan(own).labels.size(), 16 * 80);
}

TEST_P(Edits, AnActorStaysPutInTheWorldWhenTheVehicleMoves) {
  const std::string moved = R"({"ego": {"shift": [2, -1.5, 0]}})";
  const Shot shot = shot_of(moved);
  EXPECT_THAT(shot.camera.pose.position, IsAt(3, -1.5, 1.5));
  EXPECT_EQ(shot.label(kBackOfVan), 2);
  EXPECT_NEAR(shot.depth(kBackOfVan), 18 - 3, 0.01);
  for (const Box& van :
       {world_points(scan_of("{}"), 2, {0, 0, 2}, 5), world_points(scan_of(moved), 2, {2, -1.5, 2}, 5)}) {
    EXPECT_NEAR(van.min.x, 18, 0.05);
    EXPECT_NEAR(van.max.y, -3, 0.1);
    EXPECT_NEAR(van.min.y, -5, 0.2);
  }
}

TEST_P(Edits, RemovingAnActorShowsWhatWasBehindIt) {
  const Shot shot = shot_of(R"({"actors": [{"moving": true, "remove": true}]})");
  EXPECT_GT(shot.depth(kBackOfCar), 20);
  EXPECT_EQ(shot.label(kBackOfCar), 0);
  EXPECT_EQ(shot.label(kBackOfVan), 1);
  EXPECT_GT(shot.colour(kBackOfVan).b, 250);
}

TEST_P(Edits, ACloneHasTheSameSplatsAndALabelOfItsOwn) {
  const Shot shot =
      shot_of(R"({"actors": [{"kind": "car", "clone": true, "shift": [0, -3, 0], "delay": 1}]})");
  EXPECT_EQ(shot.label(kBackOfCar), 1);
  EXPECT_EQ(shot.label({9, 0, 0.75}), 3);
  EXPECT_NEAR(shot.depth({9, 0, 0.75}), 8, 0.01);
  EXPECT_GT(shot.colour({9, 0, 0.75}).r, 250);
}

TEST_P(Edits, AnObstacleHidesWhatIsBehindItAndIsHiddenByWhatIsBefore) {
  const std::string scenario = R"({"obstacles": [
      {"shape": "box", "size": [1, 8, 3], "colour": [1, 1, 0], "position": [24, 0, 0], "reflectance": 0.25}]})";
  const Shot shot = shot_of(scenario);
  EXPECT_EQ(shot.label({23.5, 0, 1.5}), 3);
  EXPECT_NEAR(shot.depth({23.5, 0, 1.5}), 22.5, 0.01);
  EXPECT_LT(shot.colour({23.5, 0, 1.5}).b, 3);
  EXPECT_EQ(shot.label({18, -3.3, 1}), 2) << "the van is before its right end";
  EXPECT_EQ(shot.label({30, 0, 5}), 0);
  const Scan sweep = scan_of(scenario);
  const Box face = world_points(sweep, 3, {0, 0, 2}, 5);
  EXPECT_NEAR(face.min.x, 23.5, 0.05);
  EXPECT_NEAR(sweep.returns[6 * 360 + 1].intensity, 0.25, 0.01);
}

TEST_P(Edits, EachShapeHasItsOwnSurface) {
  // A metre above the middle of a shape of 4 m, how far its surface is from its axis.
  for (const auto& [shape, radius] :
       {std::pair{"box", 2.0}, {"cylinder", 2}, {"cone", 0.5}, {"sphere", 1.732}}) {
    const Scan sweep = scan_of(fmt::format(R"({{"ego": {{"shift": [0, 0, 1]}},
        "lidars": [{{"elevations": [0], "azimuths": [-0.25, 0.25]}}],
        "obstacles": [{{"shape": "{}", "size": [4, 4, 4], "position": [8, 0, 0]}}]}})",
                                           shape));
    EXPECT_NEAR(sweep.range(0), 8 - radius, 0.03) << shape;
  }
}

TEST_P(Edits, AnObstacleIsDroppedOntoTheGroundBesideTheRecordedVehicle) {
  const Simulation own = simulation(device(), R"({"ego": {"shift": [0, 3, 0]}, "obstacles": [
      {"shape": "cone", "size": [1, 1, 2], "ego_time": 1, "position": [4, -1, 0]},
      {"shape": "box", "ego_time": 1, "position": [4, -1, 0], "on_ground": false},
      {"shape": "box", "path": [{"time": -1, "position": [9, -2, 3]}, {"time": 1, "position": [9, 4, 3]}]}]})");
  EXPECT_THAT(own.actor(2).pose.position, IsAt(9, -1, 1, 1e-3));
  EXPECT_THAT(own.actor(3).pose.position, IsAt(9, -1, 1, 1e-3));
  EXPECT_THAT(own.actor(4).pose.position, IsAt(9, 1, 0.5, 1e-3));
  EXPECT_THAT(own.actor(4).pose.rotation * Vec3d({1, 0, 0}), IsAt(0, 1, 0));
  EXPECT_TRUE(fails_with(Status::corrupt, "test.json: obstacles[0]: there is no ground", [&] {
    simulation(device(), R"({"obstacles": [{"shape": "box", "position": [0, 100, 0]}]})");
  }));
}

TEST_P(Edits, AnObstacleFromAFileStandsUprightAndEchoesByItsBrightness) {
  const TempFolder folder;
  // In the file it is 1 wide, 4 high with -y up, and 2 long.
  const simulate::Look post{.size = {1, 4, 2}, .colour = {0.4, 0.4, 0.4}};
  save_scene(*simulate::prop_of_shape(post, {}).splats, folder / "post.ply", {}, {});
  Simulation own =
      simulation(device(), R"({"obstacles": [{"file": "post.ply", "height": 2, "position": [10, 0, 0]}]})",
                 folder.path());
  EXPECT_THAT(own.plan().drive.actors[2].size, IsAt(1, 0.5, 2, 1e-3));
  const Shot shot = shoot(own);
  EXPECT_EQ(shot.label({9.5, 0, 1}), 3);
  EXPECT_NEAR(shot.depth({9.5, 0, 1}), 8.5, 0.01);
  EXPECT_NEAR(scan(own).returns[6 * 360 + 2].intensity, shot.colour({9.5, 0, 1}).g / 255.0, 0.01);
  EXPECT_TRUE(fails_with(Status::io, "test.json: obstacles[0]: ", [&] {
    simulation(device(), R"({"obstacles": [{"file": "absent.ply", "position": [10, 0, 0]}]})", folder.path());
  }));
}

TEST_P(Edits, AnAddedCameraLooksWhereItIsTurned) {
  Simulation own = simulation(device(), R"({"cameras": [
      {"add": "down", "width": 32, "height": 32, "fov": 40, "position": [3, 0, 3.5], "rotation": [0, 90, 0]},
      {"add": "round", "lens": "equirectangular", "width": 128, "height": 64}]})");
  EXPECT_THAT(shoot(own, 1).depths, Each(testing::FloatNear(4, 1e-3F)));
  const Shot round = shoot(own, 2);
  EXPECT_NEAR(round.depths[30 * 128 + 64], 29, 0.2);
  EXPECT_EQ(round.photo[31 * 128], (Rgba8{102, 153, 230}));
}

TEST_P(Edits, AHostsMotionsHoldUntilTheTimeIsSet) {
  Simulation own = simulation(device(), R"({"cameras": [{"delay": 0.1}]})");
  own.set_ego({{{}, {2, 1, 0.5}}, {{10, 0, 0}}});
  own.set_actor(1, {{{}, {12, 1, 1}}, {{-10, 0, 0}}});
  const Shot shot = shoot(own);
  EXPECT_THAT(shot.camera.pose.position, IsAt(4, 1, 1.5));
  EXPECT_EQ(shot.label({9, 1, 1}), 2);
  EXPECT_NEAR(shot.depth({9, 1, 1}), 5, 0.01);
  own.set_time(0);
  EXPECT_THAT(own.camera(0).pose.position, IsAt(1.5, 0, 1.5));
  EXPECT_EQ(shoot(own).label(kBackOfVan), 2);
}

TEST_P(Edits, AnActorIsDrawnOnlyWhileItIsThere) {
  const std::string scenario = R"({"actors": [{"name": "blue", "appears": 0.15}]})";
  EXPECT_THAT(shot_of(scenario, 0.1).labels, Not(Contains(2)));
  EXPECT_THAT(shot_of(scenario, 0.2).labels, Contains(2));
}

TEST_P(Edits, ASceneWithNoDriveIsRefused) {
  EXPECT_TRUE(fails_with(Status::unsupported, "the scene has no drive", [&] {
    const Monitor silent;
    const Simulation own(device(), scene()->drive()->read_actor(0), {"{}", "", {}}, silent);
  }));
}

}  // namespace
}  // namespace msp::test::lane
