// Times what a stream does, for the totals and for a trace.
#pragma once

#include <chrono>
#include <vector>

#include "backend/cuda/runtime.h"
#include "core/stage.h"

namespace msp::cuda {

// Tells when a GPU's events happened by the host's clock, to within some microseconds.
class GpuClock {
 public:
  explicit GpuClock(int ordinal) : ordinal_(ordinal) {}

  int ordinal() const { return ordinal_; }
  // Of a timed event that has happened.
  StageClock::time_point time_of(cudaEvent_t event);

 private:
  int ordinal_;
  Stream stream_;
  Event anchor_;
  StageClock::time_point anchored_at_;
};

// What a stream does between two points, in up to `most_parts` named parts. Names are string literals.
class Interval {
 public:
  explicit Interval(std::size_t most_parts = 1);

  void begin(cudaStream_t stream);
  // Ends a part, if a trace is under way.
  void mark(const char* name, cudaStream_t stream);
  // Ends the last part.
  void end(const char* name, cudaStream_t stream);
  cudaEvent_t end_event() const { return marks_[parts_].event.get(); }

  // Once it has ended: hands its parts to the trace, if there is one, and returns its seconds.
  double account(GpuClock& clock, GpuRow row) const;

 private:
  struct Mark {
    Event event;
    const char* name = nullptr;  // Of the part that it ends.
  };

  std::vector<Mark> marks_;
  std::size_t parts_ = 0;
  bool is_traced_ = false;
};

}  // namespace msp::cuda
