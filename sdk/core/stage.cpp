#include "core/stage.h"

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "core/error.h"

#ifdef MSP_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace msp {
namespace {

#ifdef MSP_HAS_NVTX
nvtxDomainHandle_t nvtx_domain() {
  static auto* const domain = nvtxDomainCreateA("Metrosplat");
  return domain;
}

void push_nvtx_range(const char* name) {
  const nvtxEventAttributes_t range{.version = NVTX_VERSION,
                                    .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                    .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                    .message = {.ascii = name}};
  nvtxDomainRangePushEx(nvtx_domain(), &range);
}

void pop_nvtx_range() { nvtxDomainRangePop(nvtx_domain()); }
#else
void push_nvtx_range(const char* /*name*/) {}
void pop_nvtx_range() {}
#endif

constexpr std::chrono::nanoseconds kUnderWay = std::chrono::nanoseconds::max();
// A thread that takes longer than this to find its next piece has been idle, and the recording shows it.
constexpr std::chrono::microseconds kLongestJoin{20};

// It has nothing to destroy, so it still works while the process exits.
struct Recorder {
  std::atomic<std::uint64_t> number = 0;  // Of the recording that is under way, or 0.
  std::mutex mutex;                       // For all the rest, and for changing `number`.
  std::uint64_t recordings = 0;
  StageClock::time_point start;
  Recording* recording = nullptr;
};
constinit Recorder recorder;

// A piece whose end is the latest thing that this thread recorded.
struct LastPiece {
  std::uint64_t recording = 0;
  std::size_t event = 0;
};
thread_local LastPiece last_piece;

// Its place among the events, if there is room.
std::optional<std::size_t> add_event(const StageEvent& event) {
  Recording& recording = *recorder.recording;
  if (recording.events.size() == recording.max_events) {
    ++recording.dropped;
    return {};
  }
  recording.events.push_back(event);
  return recording.events.size() - 1;
}

std::optional<std::size_t> begin_event(const char* name, Stage::Kind kind) {
  const std::chrono::nanoseconds now = StageClock::now() - recorder.start;
  std::vector<StageEvent>& events = recorder.recording->events;
  const LastPiece last = std::exchange(last_piece, {});
  if (kind == Stage::Kind::piece && last.recording == recorder.number && events[last.event].name == name &&
      now - events[last.event].end <= kLongestJoin) {
    events[last.event].end = kUnderWay;
    return last.event;
  }
  thread_local const std::int32_t thread = gettid();
  return add_event({.name = name, .thread = thread, .begin = now, .end = kUnderWay});
}

}  // namespace

Stage::Stage(const char* name, Kind kind) : kind_(kind) {
  push_nvtx_range(name);
  if (recorder.number == 0) return;
  const std::scoped_lock lock(recorder.mutex);
  if (recorder.number == 0) return;
  if (const std::optional<std::size_t> event = begin_event(name, kind)) {
    recording_ = recorder.number;
    event_ = *event;
  }
}

Stage::~Stage() {
  pop_nvtx_range();
  if (recording_ == 0) return;
  const std::scoped_lock lock(recorder.mutex);
  if (recording_ != recorder.number) return;
  recorder.recording->events[event_].end = StageClock::now() - recorder.start;
  last_piece = kind_ == Kind::piece ? LastPiece{recording_, event_} : LastPiece{};
}

bool is_recording() { return recorder.number != 0; }

void record_gpu_work(const char* name, int gpu, GpuRow row, StageClock::time_point begin,
                     StageClock::time_point end) {
  const std::scoped_lock lock(recorder.mutex);
  if (recorder.number == 0 || begin < recorder.start) return;
  add_event({name, 0, std::uint16_t(gpu), row, begin - recorder.start, end - recorder.start});
}

void start_recording(Recording& recording) {
  // The system gives it memory only as it fills.
  recording.events.reserve(recording.max_events);
  const std::scoped_lock lock(recorder.mutex);
  if (recorder.number != 0) fail(Status::argument, "another trace is under way in this process");
  recorder.recording = &recording;
  recorder.start = StageClock::now();
  recorder.number = ++recorder.recordings;
}

void stop_recording() {
  const std::scoped_lock lock(recorder.mutex);
  recorder.number = 0;
  const std::chrono::nanoseconds now = StageClock::now() - recorder.start;
  for (StageEvent& event : recorder.recording->events) event.end = std::min(event.end, now);
}

}  // namespace msp
