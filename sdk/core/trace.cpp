#include "core/trace.h"

#include <unistd.h>

#include <algorithm>
#include <map>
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

// By GpuRow.
constexpr std::array kRowNames{"kernels: passes", "kernels: maintenance", "copies: views", "copies: pages in",
                               "copies: pages out"};

struct GpuUse {
  std::chrono::nanoseconds span{}, idle{};

  double idle_share() const { return span.count() > 0 ? double(idle.count()) / double(span.count()) : 0; }
};

// Sorts the GPUs' events by time. Their clock is set again now and then, so one may seem to begin before the
// last on its row has ended, which viewers refuse: it is cut short.
std::map<int, GpuUse> tidy_gpu_events(std::span<StageEvent> events) {
  const auto on_gpus =
      std::ranges::stable_partition(events, [](const StageEvent& event) { return event.thread != 0; });
  std::ranges::stable_sort(on_gpus, {}, &StageEvent::begin);
  std::map<int, GpuUse> uses;
  std::map<std::pair<int, GpuRow>, std::chrono::nanoseconds> row_ends;
  std::map<int, std::chrono::nanoseconds> kernel_ends;
  for (StageEvent& event : on_gpus) {
    std::chrono::nanoseconds& row_end = row_ends[{event.gpu, event.row}];
    event.begin = std::max(event.begin, row_end);
    row_end = event.end = std::max(event.begin, event.end);
    GpuUse& use = uses[event.gpu];
    if (event.row > GpuRow::maintenance) continue;
    std::chrono::nanoseconds& busy_until = kernel_ends.try_emplace(event.gpu, event.begin).first->second;
    use.idle += std::max(event.begin, busy_until) - busy_until;
    use.span += std::max(event.end, busy_until) - busy_until;
    busy_until = std::max(event.end, busy_until);
  }
  return uses;
}

// A GPU is shown as a process, and its rows as threads, with numbers past any that the system gives.
int process_of(int gpu) {
  constexpr int kFirst = 1 << 23, kStride = 16;
  return kFirst + kStride * gpu;
}
int thread_of(int gpu, std::size_t row) { return process_of(gpu) + 1 + int(row); }

std::string title(const char* kind, int process, int thread, const std::string& name) {
  return nlohmann::json{
      {"ph", "M"}, {"pid", process}, {"tid", thread}, {"name", kind}, {"args", {{"name", name}}}}
      .dump();
}

// An event at a time, since a document of millions would take gigabytes.
void write_events(OutputFile& file, std::span<const StageEvent> events, const std::map<int, GpuUse>& gpus) {
  const int host = getpid();
  std::string text = "{\"traceEvents\":[\n" + title("process_name", host, host, "Metrosplat");
  for (const auto& [gpu, use] : gpus) {
    text += ",\n" + title("process_name", process_of(gpu), process_of(gpu),
                          fmt::format("cuda:{}, idle for {:.1f}%", gpu, 100 * use.idle_share()));
    for (std::size_t row = 0; row < kRowNames.size(); ++row) {
      text += ",\n" + title("thread_name", process_of(gpu), thread_of(gpu, row), kRowNames[row]);
    }
  }
  nlohmann::json complete{{"ph", "X"}};
  for (const StageEvent& event : events) {
    complete["pid"] = event.thread != 0 ? host : process_of(event.gpu);
    complete["tid"] = event.thread != 0 ? event.thread : thread_of(event.gpu, std::size_t(event.row));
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
  Recording recording = std::move(recording_);
  const std::map<int, GpuUse> gpus = tidy_gpu_events(recording.events);
  write_events(file_, recording.events, gpus);
  file_.commit();
  GpuUse all;
  for (const auto& [gpu, use] : gpus) all = {all.span + use.span, all.idle + use.idle};
  return {recording.events.size(), recording.dropped, std::chrono::duration<double>(all.span).count(),
          all.idle_share()};
}

}  // namespace msp
