#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "arguments.h"
#include "console.h"
#include "inputs.h"
#include "interrupt.h"

namespace scenetool {
namespace {

// Other commands are the same on every process, whoever started it.
msp_membership membership_for(const Command& command) {
  if (std::holds_alternative<TrainCommand>(command) || std::holds_alternative<BenchLinksCommand>(command))
    return metrosplat::membership_from_launcher();
  return MSP_MEMBERSHIP_INIT;
}

msp_context_options options_for(const Invocation& invocation, const msp_membership& membership,
                                const std::string& spill) {
  msp_context_options options = MSP_CONTEXT_OPTIONS_INIT;
  options.device = invocation.device.c_str();
  options.device_memory = invocation.device_memory;
  options.host_memory = invocation.host_memory;
  options.spill_folder = spill.empty() ? nullptr : spill.c_str();
  options.membership = &membership;
  options.stall_seconds = invocation.stall_seconds;
  return options;
}

// It says nothing unless it fails, and writes no file.
Result serve_first_rank(const Invocation& invocation, const msp_membership& membership) {
  const metrosplat::Context context(options_for(invocation, membership, invocation.spill_folder));
  // So that Ctrl-C leaves it alive while the first rank saves.
  const InterruptHandler handler(context);
  if (const auto* train = std::get_if<TrainCommand>(&invocation.command)) return follow(*train, context);
  context.measure_links();
  return FollowerResult{};
}

// Empty for the library's own choice.
std::string spill_folder(const Invocation& invocation) {
  const auto* train = std::get_if<TrainCommand>(&invocation.command);
  if (train == nullptr || !invocation.spill_folder.empty()) return invocation.spill_folder;
  metrosplat::check_save_path(train->output);  // So that a bad folder is blamed on the output.
  return std::filesystem::absolute(train->output).parent_path();
}

Result run_command(const Invocation& invocation, const msp_membership& membership, Console& console) {
  if (membership.rank != 0) return serve_first_rank(invocation, membership);
  const std::string spill = spill_folder(invocation);
  const metrosplat::Context context(
      options_for(invocation, membership, spill),
      [&](msp_log_level level, const char* message) {
        level == MSP_LOG_WARNING ? console.warn(message) : console.info(message);
      },
      [&](const char* stage, std::uint64_t done, std::uint64_t total) {
        return console.progress(stage, done, total);
      });
  const InterruptHandler handler(context);
  return std::visit([&](const auto& command) { return run(command, context, console); }, invocation.command);
}

// Says on standard error what went wrong, if anything did.
ExitStatus judge(const Result& result, Console& console) {
  if (const auto* failure = std::get_if<Failure>(&result)) {
    console.error(failure->message);
    return kFailed;
  }
  if (const auto* verified = std::get_if<VerifyResult>(&result)) {
    if (!verified->repaired.empty()) return verified->repair.losses == 0 ? kDone : kFailed;
    for (const std::string& problem : verified->problems) console.error(problem);
    return verified->problems.empty() ? kDone : kFailed;
  }
  const auto* trained = std::get_if<TrainResult>(&result);
  return trained != nullptr && trained->interrupted ? kFailed : kDone;
}

// Whatever became of the command. False if the file could not be written.
bool finish_trace(metrosplat::Trace& trace, Console& console) {
  try {
    const msp_trace_info info = trace.finish();
    if (info.dropped_events != 0) {
      console.warn(fmt::format("the trace holds only the first {} events, and lacks {} later ones",
                               info.events, info.dropped_events));
    }
    if (info.gpu_seconds > 0) {
      console.info(
          fmt::format("the GPU was idle for {:.1f}% of the {:.2f} s from its first kernel to its last",
                      100 * info.gpu_idle_share, info.gpu_seconds));
    }
    return true;
  } catch (const metrosplat::Error& error) {
    console.error(error.what());
    return false;
  }
}

ExitStatus run_and_report(const Invocation& invocation, Console& console) {
  Result result;
  bool wrong_usage = false;
  std::optional<metrosplat::Trace> trace;
  try {
    const msp_membership membership = membership_for(invocation.command);
    check_trace_replaces_none(invocation.command, invocation.trace);
    if (!invocation.trace.empty() && membership.rank == 0) trace.emplace(invocation.trace);
    result = run_command(invocation, membership, console);
  } catch (const metrosplat::Error& error) {
    result = Failure{error.what()};
    wrong_usage = error.status() == MSP_ERROR_ARGUMENT;
  } catch (const std::exception& error) {
    result = Failure{error.what()};
  }
  console.clear_bar();
  ExitStatus status = judge(result, console);
  if (trace && !finish_trace(*trace, console)) status = kFailed;
  if (std::holds_alternative<FollowerResult>(result)) return status;
  const std::string output = invocation.json ? to_json(result) : to_text(result);
  if (std::fputs(output.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    console.error("cannot write to standard output");
    return kFailed;
  }
  return wrong_usage ? kWrongUsage : status;
}

}  // namespace
}  // namespace scenetool

int main(int argc, char** argv) try {
  using namespace scenetool;
  // These then become failed writes. Ctrl-C also ends the reader of a pipe, and the work must still be saved.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  Console console;
  const auto parsed = parse_arguments(argc, argv);
  if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
  return run_and_report(std::get<Invocation>(parsed), console);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return scenetool::kFailed;
}
