// The commands that are little more than one call of the API.
#include "commands.h"

namespace scenetool {

using metrosplat::Capture;
using metrosplat::Context;
using metrosplat::Scene;

Result run(const EvalCommand& command, const Context& context, Console&) {
  const Scene scene(context, command.scene);
  msp_evaluate_options options = command.options;
  if (command.report) options.report_folder = command.report->c_str();
  const metrosplat::Evaluation evaluation(context, scene, Capture(context, command.capture), options);
  EvalResult result{.info = evaluation.info()};
  for (std::uint64_t index = 0; index < result.info.views; ++index) {
    const msp_view_score view = evaluation.view(index);
    result.views.push_back({view.name, view.psnr, view.ssim});
  }
  return result;
}

Result run(const ConvertCommand& command, const Context& context, Console&) {
  const std::string& output = command.files.back();
  metrosplat::check_save_path(output, command.saving);
  msp_open_options opening = MSP_OPEN_OPTIONS_INIT;
  opening.spz_axes = command.saving.spz_axes;
  Scene scene(context, command.files.front(), opening);
  for (std::size_t index = 1; index + 1 < command.files.size(); ++index) {
    scene = Scene(context, scene, Scene(context, command.files[index], opening));
  }
  scene = Scene(scene, command.edits);
  scene.save(output, command.saving);
  return ConvertResult{output, scene.info().splats, scene.info().bytes_read};
}

Result run(const VerifyCommand& command, const Context& context, Console&) {
  const metrosplat::Verification verification(context, command.scene);
  VerifyResult result{command.scene, verification.info()};
  for (std::uint64_t index = 0; index < result.info.problems; ++index) {
    result.problems.push_back(verification.problem(index));
  }
  return result;
}

Result run(const SynthObjectCommand& command, const Context& context, Console& console) {
  context.synth_object(command.output, command.options);
  return run(InfoCommand{command.output}, context, console);
}

Result run(const SynthCityCommand& command, const Context& context, Console& console) {
  context.synth_city(command.output, command.options);
  return run(InfoCommand{command.output}, context, console);
}

Result run(const DevicesCommand&, const Context&, Console&) { return metrosplat::devices(); }

}  // namespace scenetool
