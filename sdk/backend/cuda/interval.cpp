#include "backend/cuda/interval.h"

namespace msp::cuda {
namespace {

constexpr const char* kTiming = "timing a stream";
// CUDA gives times as floats, which are too coarse far from the anchor. The two clocks also drift.
constexpr std::chrono::seconds kAnchorLife{1};

Event make_timed_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return Event(event);
}

std::chrono::duration<double, std::milli> time_between(cudaEvent_t first, cudaEvent_t second) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, first, second), kTiming);
  return std::chrono::duration<double, std::milli>(milliseconds);
}

}  // namespace

StageClock::time_point GpuClock::time_of(cudaEvent_t event) {
  const CurrentDevice current(ordinal_);
  if (!anchor_ || StageClock::now() - anchored_at_ > kAnchorLife) {
    if (!stream_) stream_ = make_stream();
    Event anchor = make_timed_event();
    check(cudaEventRecord(anchor.get(), stream_.get()), kTiming);
    check(cudaEventSynchronize(anchor.get()), kTiming);
    anchored_at_ = StageClock::now();
    anchor_ = std::move(anchor);
  }
  return anchored_at_ + std::chrono::round<StageClock::duration>(time_between(anchor_.get(), event));
}

Interval::Interval(std::size_t most_parts) : marks_(most_parts + 1) {
  for (Mark& mark : marks_) mark.event = make_timed_event();
}

void Interval::begin(cudaStream_t stream) {
  parts_ = 0;
  is_traced_ = is_recording();
  check(cudaEventRecord(marks_.front().event.get(), stream), kTiming);
}

void Interval::mark(const char* name, cudaStream_t stream) {
  if (is_traced_) end(name, stream);
}

void Interval::end(const char* name, cudaStream_t stream) {
  Mark& next = marks_.at(parts_ + 1);
  check(cudaEventRecord(next.event.get(), stream), kTiming);
  next.name = name;
  ++parts_;
}

double Interval::account(GpuClock& clock, GpuRow row) const {
  cudaEvent_t first = marks_.front().event.get();
  if (is_traced_) {
    const StageClock::time_point start = clock.time_of(first);
    StageClock::time_point begin = start;
    for (std::size_t part = 1; part <= parts_; ++part) {
      const StageClock::time_point end =
          start + std::chrono::round<StageClock::duration>(time_between(first, marks_[part].event.get()));
      record_gpu_work(marks_[part].name, clock.ordinal(), row, std::exchange(begin, end), end);
    }
  }
  return std::chrono::duration<double>(time_between(first, end_event())).count();
}

}  // namespace msp::cuda
