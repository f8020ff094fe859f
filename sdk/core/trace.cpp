#include "core/trace.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "core/error.h"

namespace msp {
namespace {

constexpr std::size_t kBytesPerWrite = std::size_t{1} << 20;

// So that a slip never replaces a scene.
std::filesystem::path checked(const std::filesystem::path& path) {
  if (lower_case_extension(path) != ".json") {
    fail(Status::argument, "{}: the name of a trace must end in .json", path.string());
  }
  return path;
}

// Rounding both ends of a stage down keeps it within the one around it, as viewers require.
std::int64_t microseconds(std::chrono::nanoseconds time) {
  return std::chrono::floor<std::chrono::microseconds>(time).count();
}

// An event at a time, since a document of millions would take gigabytes.
void write_events(OutputFile& file, std::span<const StageEvent> events) {
  const nlohmann::json title{
      {"ph", "M"}, {"pid", getpid()}, {"name", "process_name"}, {"args", {{"name", "Metrosplat"}}}};
  std::string text = "{\"traceEvents\":[\n" + title.dump();
  nlohmann::json complete{{"ph", "X"}, {"pid", getpid()}};
  for (const StageEvent& event : events) {
    complete["tid"] = event.thread;
    complete["name"] = event.name;
    complete["ts"] = microseconds(event.begin);
    complete["dur"] = microseconds(event.end) - microseconds(event.begin);
    text.append(",\n").append(complete.dump());
    if (text.size() >= kBytesPerWrite) file.write(std::exchange(text, {}));
  }
  file.write(text + "\n]}\n");
}

}  // namespace

Trace::Trace(const std::filesystem::path& path, std::size_t max_events)
    : file_(checked(path)), recording_{max_events} {
  start_recording(recording_);
}

Trace::~Trace() {
  if (!finished_) stop_recording();
}

TraceSummary Trace::finish() {
  if (std::exchange(finished_, true)) fail(Status::argument, "{}: the trace has ended already", file_.name());
  stop_recording();
  const Recording recording = std::move(recording_);
  write_events(file_, recording.events);
  file_.commit();
  return {recording.events.size(), recording.dropped};
}

}  // namespace msp
