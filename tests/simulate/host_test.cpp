// Simulation through the public API and scenetool, from a scene file.
#include "capture/capture.h"
#include "interchange/formats.h"
#include "metrosplat/metrosplat.hpp"
#include "scenetool/tool.h"
#include "simulate/lane.h"

namespace msp::test::lane {
namespace {

using testing::ElementsAre;

MATCHER_P2(FailsWith, status, text, "") {
  *result_listener << "with the message \"" << msp_last_error() << '"';
  return arg == status && std::string_view(msp_last_error()).find(text) != std::string_view::npos;
}

class Host : public testing::Test {
 protected:
  Host() { save_scene(*scene(), file_, {}, {}); }

  metrosplat::Simulation simulation_of(const char* text) const {
    return {context_, metrosplat::Scene(context_, file_), {sizeof(msp_simulation_options), nullptr, text}};
  }

  TempFolder folder_;
  std::string file_ = folder_ / "lane.mscene", scenario_ = folder_ / "scenario.json", log_ = folder_ / "log";
  metrosplat::Context context_{"cpu"};
};

TEST_F(Host, BrakesForAnObstacleThatItSees) {
  metrosplat::Simulation simulation =
      simulation_of(R"({"obstacles": [{"shape": "box", "size": [1, 2, 3], "position": [10, 0, 0]}]})");
  const msp_sensor camera = simulation.sensor(0);
  std::vector<float> depths(std::size_t{camera.width} * camera.height);
  msp_motion vehicle = simulation.motion(MSP_VEHICLE);
  EXPECT_NEAR(vehicle.velocity[0], 5, 1e-9);
  for (int step = 0; step < 8; ++step) {
    simulation.set_time(step);
    simulation.set_motion(MSP_VEHICLE, vehicle);
    simulation.render(
        0, {.struct_size = sizeof(msp_sensor_frame), .samples = depths.size(), .depth = depths.data()});
    vehicle.position[0] += 0.6 * (depths[depths.size() / 2 + camera.width / 2] - 2);
  }
  EXPECT_NEAR(vehicle.position[0], 9.5 - 2 - 1, 0.02);
}

TEST_F(Host, ListsSensorsAndBoxesAndRendersALidar) {
  metrosplat::Simulation simulation = simulation_of(nullptr);
  simulation.seek(0, 2);
  const msp_simulation_info info = simulation.info();
  EXPECT_THAT((std::array{info.variants, info.frames, info.cameras, info.lidars, info.actors}),
              ElementsAre(1, 4, 1, 1, 2));
  EXPECT_EQ(info.time, 0.2);
  const msp_actor red = simulation.actor(0);
  EXPECT_STREQ(red.kind, "Car");
  EXPECT_NEAR(red.position[0], 15.8, 1e-9);
  msp_camera camera = MSP_CAMERA_INIT;
  EXPECT_STREQ(simulation.sensor(0, &camera).name, "front");
  EXPECT_EQ(camera.parameters[0], 120);
  const msp_sensor lidar = simulation.sensor(1);
  EXPECT_THAT(lidar.position, ElementsAre(1, 0, 2));
  ASSERT_THAT((std::array{lidar.width, lidar.height}), ElementsAre(6, 720));

  std::vector<std::array<float, 4>> points(std::size_t{6} * 720);
  std::vector<float> labels(points.size());
  simulation.render(
      1, {sizeof(msp_sensor_frame), points.size(), nullptr, nullptr, points[0].data(), labels.data()});
  EXPECT_NEAR(points[points.size() / 2][0], 29, 0.02);
  EXPECT_NEAR(points[points.size() / 2][3], kWallEcho, 0.01);
  EXPECT_THAT(labels, testing::IsSupersetOf({0, 1, 2}));
}

TEST_F(Host, IsRefusedCallsThatMakeNoSense) {
  const metrosplat::Simulation owner = simulation_of("{}");
  msp_simulation* simulation = owner.get();
  const auto refused = [](const char* text) { return FailsWith(MSP_ERROR_ARGUMENT, text); };
  std::vector<float> values(std::size_t{160} * 96);
  msp_sensor_frame frame{.struct_size = sizeof frame, .samples = 10, .depth = values.data()};
  EXPECT_THAT(msp_simulation_render(simulation, 0, &frame), refused("too few for 160x96"));
  frame.samples = values.size();
  EXPECT_THAT(msp_simulation_render(simulation, 1, &frame), refused("sensor 1 is a lidar"));
  EXPECT_THAT(msp_simulation_render(simulation, 2, &frame), refused("there is no sensor 2"));
  EXPECT_THAT(msp_simulation_render(nullptr, 0, &frame), refused("simulation is NULL"));
  EXPECT_THAT(msp_simulation_seek(simulation, 1, 0), refused("there is no variant 1"));
  EXPECT_THAT(msp_simulation_seek(simulation, 0, 4), refused("there is no frame 4"));
  EXPECT_THAT(msp_simulation_set_time(simulation, NAN), refused("time is nan"));
  msp_motion motion = MSP_MOTION_INIT;
  EXPECT_THAT(msp_simulation_set_motion(simulation, 2, &motion), refused("there is no actor 2"));
  motion.rotation[0] = -1;
  EXPECT_THAT(msp_simulation_set_motion(simulation, MSP_VEHICLE, &motion), refused("is not a rotation"));
  EXPECT_THAT(msp_simulation_write(simulation, log_.c_str(), nullptr), refused("info is NULL"));
  EXPECT_FALSE(std::filesystem::exists(log_));
}

TEST_F(Host, ScenetoolWritesALogThatInfoReadsAndTimesTheReplay) {
  write_bytes(scenario_, R"({"weather": {"rain": {"rate": 5}}})");
  const nlohmann::json written = run_json({"simulate", file_, scenario_, "-o", log_}),
                       read = run_json({"info", log_});
  EXPECT_EQ(written["images"], 4);
  EXPECT_EQ(read["images"], 4);
  std::uint64_t points = 0;
  const Capture capture = open_capture(log_, {});
  for (const Sweep& sweep : capture.sweeps) points += sweep.read().size();
  EXPECT_EQ(written["lidar_points"], points);
  const nlohmann::json timed = run_json({"bench", "replay", file_, scenario_});
  EXPECT_EQ(timed["rays"], 6 * 720);
  EXPECT_NEAR(timed["real_time_factor"].get<double>() * timed["frame_ms"].get<double>(), 100, 1e-6);
}

TEST_F(Host, ScenetoolNamesTheFaultOfAScenario) {
  write_bytes(scenario_, R"({"actors": [{}, {"shift": [1, 2]}]})");
  EXPECT_THAT(run({"simulate", file_, scenario_, "-o", log_}),
              Exits(1, scenario_ + ": actors[1].shift: its length is 2, but must be 3"));
  EXPECT_FALSE(std::filesystem::exists(log_));
}

}  // namespace
}  // namespace msp::test::lane
