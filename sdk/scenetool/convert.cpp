#include "commands.h"
#include "frozen.h"

namespace scenetool {
namespace {

using metrosplat::Context;
using metrosplat::Scene;

// Drives are frozen at the given time before they are merged, which would take their first frames.
Scene open_inputs(const ConvertCommand& command, const Context& context) {
  msp_open_options opening = MSP_OPEN_OPTIONS_INIT;
  opening.spz_axes = command.saving.spz_axes;
  bool has_drive = false;
  const auto open = [&](std::size_t index) {
    Scene scene(context, command.files[index], opening);
    if (!command.time || !is_drive(scene)) return scene;
    has_drive = true;
    return frozen(scene, *command.time);
  };
  Scene scene = open(0);
  for (std::size_t index = 1; index + 1 < command.files.size(); ++index)
    scene = Scene(context, scene, open(index));
  if (command.time && !has_drive)
    throw metrosplat::Error(MSP_ERROR_ARGUMENT, "--time goes with a drive, and no input is one");
  return scene;
}

// As `info` would count them in the file. Other formats than .mscene get the actors of a drive's first frame.
std::uint64_t splats_saved(const Scene& scene, const std::string& file) {
  const msp_scene_info info = scene.info();
  std::uint64_t splats = info.splats;
  for (std::uint64_t index = 0; index < info.actors && !is_mscene(file); ++index) {
    const msp_actor actor = scene.actor(index, info.first_time);
    if (actor.present != 0) splats += actor.splats;
  }
  return splats;
}

}  // namespace

Result run(const ConvertCommand& command, const Context& context, Console&) {
  const std::string& output = command.files.back();
  metrosplat::check_save_path(output, command.saving);
  const Scene scene(open_inputs(command, context), command.edits);
  scene.save(output, command.saving);
  return ConvertResult{output, splats_saved(scene, output), scene.info().bytes_read};
}

}  // namespace scenetool
