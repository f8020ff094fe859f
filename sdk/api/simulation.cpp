#include "arguments.h"
#include "handles.h"
#include "simulate/recording.h"

using namespace msp;
using namespace msp::api;
using simulate::Motion;
using simulate::Scenario;
using simulate::Simulation;

struct msp_simulation {
  std::shared_ptr<const Context> context;
  Simulation simulation;
};

namespace {

static_assert(sizeof(LidarReturn) == 4 * sizeof(float) && sizeof(Rgba8) == 4);

Scenario read_scenario(const msp_simulation_options* given) {
  const auto options = read_options<msp_simulation_options>(given, MSP_SIMULATION_OPTIONS_INIT);
  if (options.scenario_path == nullptr)
    return {options.scenario_text != nullptr ? options.scenario_text : "{}", "scenario_text", {}};
  if (options.scenario_text != nullptr)
    fail(Status::argument, "give scenario_path or scenario_text, not both");
  return Scenario::open(read_path(options.scenario_path, "scenario_path"));
}

auto& simulation_of(auto* handle) { return need(handle, "simulation").simulation; }

template <class Struct>
Struct with_pose(Struct result, const Rigid& pose) {
  store3(result.rotation, pose.rotation.x);
  store3(result.rotation + 3, pose.rotation.y);
  store3(result.rotation + 6, pose.rotation.z);
  store3(result.position, pose.position);
  return result;
}

// The comparisons are written so that NaN fails them.
Motion read_motion(const msp_motion* given) {
  constexpr double kMostMetres = 1e12, kMostSpeed = 1e4;
  const auto own = read_struct<msp_motion>(given, MSP_MOTION_INIT, "motion");
  const Motion motion{
      {{load3(own.rotation), load3(own.rotation + 3), load3(own.rotation + 6)}, load3(own.position)},
      {load3(own.velocity), load3(own.angular_velocity)}};
  if (!is_rotation(motion.pose.rotation))
    fail(Status::argument, "motion->rotation is not a rotation: it must be orthonormal, and not a mirror");
  if (!(length(motion.pose.position) <= kMostMetres))
    fail(Status::argument, "motion->position is not within {} of the origin", kMostMetres);
  if (!(length(motion.velocity.linear) + length(motion.velocity.angular) <= kMostSpeed))
    fail(Status::argument, "the velocities of motion are not within {}", kMostSpeed);
  return motion;
}

msp_sensor sensor_of(const Simulation& simulation, std::uint64_t index) {
  const Drive& drive = simulation.plan().drive;
  check_index(index, drive.cameras.size() + drive.lidars.size(), "sensor");
  if (index < drive.cameras.size()) {
    const Camera camera = simulation.camera(index);
    return with_pose<msp_sensor>(
        {0, drive.cameras[index].name.c_str(), camera.size.width, camera.size.height, camera.time},
        camera.pose.rigid());
  }
  index -= drive.cameras.size();
  const Lidar& lidar = drive.lidars[index];
  const std::size_t beams = lidar.elevations.size();
  return with_pose<msp_sensor>(
      {0, lidar.name.c_str(), std::uint32_t(beams), std::uint32_t(simulation.ray_count(index) / beams),
       simulation.time() + lidar.delay},
      simulation.lidar_pose(index));
}

}  // namespace

msp_status msp_simulation_create(const msp_context* context, const msp_scene* scene,
                                 const msp_simulation_options* options, msp_simulation** out) {
  return guard_new(out, [&] {
    const std::shared_ptr<const Context>& own = context_of(context);
    return msp_simulation{own,
                          {own->device, need(scene, "scene").source, read_scenario(options), own->monitor}};
  });
}

void msp_simulation_release(msp_simulation* simulation) { delete simulation; }

msp_status msp_simulation_get_info(const msp_simulation* simulation, msp_simulation_info* info) {
  return guard([&] {
    const Simulation& own = simulation_of(simulation);
    const Drive& drive = own.plan().drive;
    write_struct(info,
                 {.variants = own.scenario().variants(),
                  .variant = own.variant(),
                  .frames = drive.frames.size(),
                  .cameras = drive.cameras.size(),
                  .lidars = drive.lidars.size(),
                  .actors = drive.actors.size(),
                  .time = own.time(),
                  .duration = simulate::duration_of(drive)},
                 "info");
  });
}

msp_status msp_simulation_seek(msp_simulation* simulation, uint64_t variant, uint64_t frame) {
  return guard([&] {
    Simulation& own = simulation_of(simulation);
    check_index(variant, own.scenario().variants(), "variant");
    if (variant != own.variant()) own.set_variant(variant);
    own.set_time(item(own.plan().drive.frames, frame, "frame"));
  });
}

msp_status msp_simulation_set_time(msp_simulation* simulation, double time) {
  return guard([&] {
    constexpr double kMostSeconds = 1e9;
    if (!(msp::abs(time) <= kMostSeconds))
      fail(Status::argument, "time is {}, but must be within {} s of 0", time, kMostSeconds);
    simulation_of(simulation).set_time(time);
  });
}

msp_status msp_simulation_get_motion(const msp_simulation* simulation, uint64_t actor, msp_motion* motion) {
  return guard([&] {
    const Simulation& own = simulation_of(simulation);
    if (actor != MSP_VEHICLE) check_index(actor, own.plan().roles.size(), "actor");
    const auto [pose, velocity] = actor == MSP_VEHICLE ? own.ego() : own.actor(actor);
    auto result = with_pose<msp_motion>({}, pose);
    store3(result.velocity, velocity.linear);
    store3(result.angular_velocity, velocity.angular);
    write_struct(motion, result, "motion");
  });
}

msp_status msp_simulation_set_motion(msp_simulation* simulation, uint64_t actor, const msp_motion* motion) {
  return guard([&] {
    Simulation& own = simulation_of(simulation);
    if (actor == MSP_VEHICLE) return own.set_ego(read_motion(motion));
    check_index(actor, own.plan().roles.size(), "actor");
    own.set_actor(actor, read_motion(motion));
  });
}

msp_status msp_simulation_get_actor(const msp_simulation* simulation, uint64_t index, msp_actor* actor) {
  return guard([&] {
    const Simulation& own = simulation_of(simulation);
    const Actor& found = item(own.plan().drive.actors, index, "actor");
    write_struct(actor,
                 with_pose<msp_actor>({.name = found.name.c_str(),
                                       .kind = found.kind.c_str(),
                                       .splats = own.splats_of(index),
                                       .size = {found.size.x, found.size.y, found.size.z},
                                       .appears = found.appears,
                                       .leaves = found.leaves,
                                       .present = own.is_there(index, own.time())},
                                      own.actor(index).pose),
                 "actor");
  });
}

msp_status msp_simulation_get_sensor(const msp_simulation* simulation, uint64_t index, msp_sensor* sensor,
                                     msp_camera* camera) {
  return guard([&] {
    const Simulation& own = simulation_of(simulation);
    write_struct(sensor, sensor_of(own, index), "sensor");
    if (camera == nullptr) return;
    check_index(index, own.plan().drive.cameras.size(), "camera");
    write_camera(camera, own.camera(index));
  });
}

msp_status msp_simulation_render(msp_simulation* simulation, uint64_t sensor, const msp_sensor_frame* frame) {
  return guard([&] {
    Simulation& own = simulation_of(simulation);
    const msp_sensor shape = sensor_of(own, sensor);
    const auto to = read_struct<msp_sensor_frame>(frame, MSP_SENSOR_FRAME_INIT, "frame");
    const bool has_image = to.photo != nullptr || to.depth != nullptr, has_points = to.points != nullptr;
    if ((has_image || has_points || to.labels != nullptr) &&
        to.samples < std::uint64_t{shape.width} * shape.height)
      fail(Status::argument, "frame->samples is {}, too few for {}x{}", to.samples, shape.width,
           shape.height);
    const std::size_t cameras = own.plan().drive.cameras.size();
    if (sensor < cameras) {
      if (has_points) fail(Status::argument, "sensor {} is a camera, which has no points", sensor);
      return own.render_camera(sensor, {reinterpret_cast<Rgba8*>(to.photo), to.depth, to.labels});
    }
    if (has_image) fail(Status::argument, "sensor {} is a lidar, which has no photo or depth", sensor);
    own.render_lidar(sensor - cameras, {reinterpret_cast<LidarReturn*>(to.points), to.labels});
  });
}

msp_status msp_simulation_write(msp_simulation* simulation, const char* folder, msp_recording_info* info) {
  return guard([&] {
    const Context& context = *need(simulation, "simulation").context;
    write_struct(info, {}, "info");  // So that a bad one fails before the work.
    const simulate::Recorded total = record(simulation->simulation, read_path(folder, "folder"),
                                            context.device.budgets.host_bytes, context.monitor);
    write_struct(
        info, {0, total.frames, total.images, total.sweeps, total.points, total.bytes, total.drive_seconds},
        "info");
  });
}
