#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "commands.h"
#include "console.h"
#include "inputs.h"
#include "interrupt.h"
#include "live_view.h"
#include "training_watch.h"
#include "usage.h"

namespace scenetool {
namespace {

using metrosplat::Error;
using metrosplat::Trainer;

constexpr msp_save_options kAsCheckpoint = [] {
  msp_save_options options = MSP_SAVE_OPTIONS_INIT;
  options.checkpoint = 1;
  return options;
}();
// By default checkpoints are this far apart, or further if they would take over a tenth of the time.
constexpr double kCheckpointSeconds = 300, kTrainingPerSaving = 9;

void check_outputs(const TrainCommand& command) {
  metrosplat::check_save_path(command.output);
  for (const std::string& cloud : command.extras.lidar) check_not_replaced(cloud, command.output, "-o");
  if (command.checkpoint.empty()) return;
  metrosplat::check_save_path(command.checkpoint, kAsCheckpoint);
  const auto place = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (place(command.output) == place(command.checkpoint)) {
    throw Error(MSP_ERROR_ARGUMENT, fmt::format("-o and --checkpoint are the same file, {}", command.output));
  }
}

Trainer start(const TrainCommand& command, const metrosplat::Context& context) {
  const metrosplat::Capture capture = open_capture(context, command.capture, command.extras);
  if (!command.refine.empty()) {
    return Trainer::refine(context, capture, metrosplat::Scene(context, command.refine), command.options);
  }
  if (command.resume.empty()) return {context, capture, command.options};
  const metrosplat::Scene checkpoint(context, command.resume);
  if (checkpoint.info().checkpoint == 0) {
    throw Error(
        MSP_ERROR_UNSUPPORTED,
        fmt::format("{} is not a checkpoint; resume from the file that --checkpoint wrote", command.resume));
  }
  check_not_replaced(command.resume, command.output, "-o");
  return Trainer::resume(context, capture, checkpoint, command.options);
}

// Returns false if it was stopped, by a signal or by the watcher.
bool run_steps(Trainer& trainer) {
  try {
    trainer.run();
    return true;
  } catch (const Error& error) {
    if (error.status() != MSP_ERROR_CANCELLED) throw;
    return false;
  }
}

// A checkpoint that cannot be written is no reason to throw the training away, or to hide why it stopped.
void save_interim(Trainer& trainer, const std::string& path, const char* outcome, Console& console) {
  try {
    trainer.save(path, kAsCheckpoint);
  } catch (const Error& error) {
    if (error.status() != MSP_ERROR_CANCELLED) {
      console.warn(fmt::format("training {} without a new checkpoint: {}", outcome, error.what()));
    }
  }
}

void train(Trainer& trainer, const TrainCommand& command, std::optional<LiveView>& view, Console& console) {
  Stopwatch since_checkpoint;
  double interval = command.checkpoint_seconds.value_or(kCheckpointSeconds);
  const auto checkpoint_due = [&] {
    return !command.checkpoint.empty() && since_checkpoint.seconds() >= interval;
  };
  const auto view_due = [&] { return view && view->due(); };
  const TrainingWatch watch(console, trainer, [&] { return !checkpoint_due() && !view_due(); });
  while (!run_steps(trainer) && !interrupted()) {
    if (view_due()) view->show(trainer);
    if (!checkpoint_due()) continue;
    const Stopwatch saving;
    save_interim(trainer, command.checkpoint, "goes on", console);
    interval = command.checkpoint_seconds.value_or(
        std::max(kCheckpointSeconds, kTrainingPerSaving * saving.seconds()));
    since_checkpoint = {};
  }
}

// Either file is worth having if the other cannot be written.
void save(Trainer& trainer, const TrainCommand& command, Console& console) {
  std::optional<Error> failure;
  try {
    if (!command.checkpoint.empty()) trainer.save(command.checkpoint, kAsCheckpoint);
  } catch (const Error& error) {
    failure = error;
  }
  try {
    trainer.save(command.output);
  } catch (const Error&) {
    if (failure) console.warn(fmt::format("training ends without a new checkpoint: {}", failure->what()));
    throw;
  }
  if (failure) {
    console.info(fmt::format("saved {}, but not the checkpoint", command.output));
    throw Error(*failure);
  }
}

}  // namespace

Result run(const TrainCommand& command, const metrosplat::Context& context, Console& console) {
  check_outputs(command);
  std::optional<LiveView> view;
  if (command.view) view.emplace(command, context, console);
  Trainer trainer = start(command, context);
  const msp_trainer_info before = trainer.info();
  try {
    train(trainer, command, view, console);
  } catch (const Error&) {
    // Ranks that have failed take their splats with them.
    if (!command.checkpoint.empty() && before.ranks == 1)
      save_interim(trainer, command.checkpoint, "ends", console);
    throw;
  }
  ignore_interrupts();
  const msp_trainer_info info = trainer.info();
  const msp_traffic traffic = trainer.traffic();
  const bool unfinished = info.steps < info.planned_steps;
  if (unfinished) {
    console.warn(
        fmt::format("interrupted at step {} of {}; saving the work so far", info.steps, info.planned_steps));
  }
  save(trainer, command, console);
  if (unfinished && !command.checkpoint.empty()) {
    console.info(fmt::format("to carry on, add --resume {}", command.checkpoint));
  }
  TrainResult result{command.output,
                     context.device().id,
                     info,
                     traffic,
                     unfinished,
                     console.seconds(),
                     peak_host_bytes(),
                     trainer.link_report(),
                     info.steps - before.steps};
  if (view && !interrupted()) view->linger(trainer);
  return result;
}

Result follow(const TrainCommand& command, const metrosplat::Context& context) {
  start(command, context).run();
  return FollowerResult{};
}

}  // namespace scenetool
