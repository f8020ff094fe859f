// Replays a drive to disk, or times it on the device.
#include "commands.h"
#include "console.h"
#include "interrupt.h"
#include "usage.h"

namespace scenetool {
namespace {

using metrosplat::Scene;
using metrosplat::Simulation;

// Adds to the times of the cameras and the lidars. With no outputs, frames stay on the device.
void replay(Simulation& simulation, BenchReplayResult& result) {
  const msp_simulation_info& info = result.info;
  for (std::uint64_t frame = 0; frame < info.frames; ++frame) {
    if (interrupted()) throw metrosplat::Error(MSP_ERROR_CANCELLED, "interrupted while drawing");
    simulation.seek(0, frame);
    for (std::uint64_t sensor = 0; sensor < info.cameras + info.lidars; ++sensor) {
      const Stopwatch timed;
      simulation.render(sensor, MSP_SENSOR_FRAME_INIT);
      (sensor < info.cameras ? result.camera_seconds : result.lidar_seconds) += timed.seconds();
    }
  }
  ++result.passes;
}

}  // namespace

Result run(const SimulateCommand& command, const metrosplat::Context& context, Console&) {
  Simulation simulation(context, Scene(context, command.scene), command.scenario);
  const Stopwatch writing;
  const msp_recording_info info = simulation.write(command.output);
  return SimulateResult{command.output, context.device().id, simulation.info().variants,
                        info,           writing.seconds(),   peak_host_bytes()};
}

Result run(const BenchReplayCommand& command, const metrosplat::Context& context, Console&) {
  constexpr double kLeastSeconds = 1;
  msp_simulation_options options = MSP_SIMULATION_OPTIONS_INIT;
  options.scenario_path = command.scenario ? command.scenario->c_str() : nullptr;
  Simulation simulation(context, Scene(context, command.scene), options);
  BenchReplayResult result{.device = context.device().id, .info = simulation.info()};
  for (std::uint64_t index = 0; index < result.info.cameras + result.info.lidars; ++index) {
    const msp_sensor sensor = simulation.sensor(index);
    (index < result.info.cameras ? result.pixels : result.rays) +=
        std::uint64_t{sensor.width} * sensor.height;
  }
  if (result.pixels + result.rays == 0) return Failure{"the drive has no sensor to time"};

  BenchReplayResult loading = result;
  replay(simulation, loading);
  result.first_pass_seconds = loading.camera_seconds + loading.lidar_seconds;
  while (result.camera_seconds + result.lidar_seconds < kLeastSeconds) replay(simulation, result);
  return result;
}

}  // namespace scenetool
