// Marks what each thread is doing: for a recording, and as NVTX ranges for NVIDIA's profilers.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace msp {

// Lasts from its construction to its destruction, on one thread. It never allocates, and takes no lock unless
// a recording is under way.
class Stage {
 public:
  enum class Kind : std::uint8_t {
    whole,
    // One task of a parallel loop. A recording joins those that follow each other closely on a thread.
    piece,
  };

  // `name` is a string literal.
  explicit Stage(const char* name, Kind kind = Kind::whole);
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

 private:
  Kind kind_;
  std::uint64_t recording_ = 0;  // The number of the one that has its event, or 0.
  std::size_t event_ = 0;
};

template <class Body>
auto in_stage(const char* name, const Body& body) {
  const Stage stage(name);
  return body();
}

using StageClock = std::chrono::steady_clock;

// What a GPU does on each of its streams. The first two are kernels, and the rest are copies.
enum class GpuRow : std::uint8_t { passes, maintenance, views, paging_in, paging_out };

bool is_recording();
// Adds work that has ended to the recording, if one is under way. `name` is a string literal.
void record_gpu_work(const char* name, int gpu, GpuRow row, StageClock::time_point begin,
                     StageClock::time_point end);

struct StageEvent {
  const char* name = nullptr;
  std::int32_t thread = 0;  // As the system numbers it, or 0 on a GPU.
  std::uint16_t gpu = 0;
  GpuRow row{};
  std::chrono::nanoseconds begin, end;  // From the start of the recording.
};

struct Recording {
  std::size_t max_events = 0;
  std::vector<StageEvent> events;  // Those of a thread, or of a GPU's stream, in the order that they began.
  std::uint64_t dropped = 0;       // Stages that began once it was full.
};

// Fills it with the stages that begin on any thread from now on. A process makes one recording at a time.
void start_recording(Recording& recording);
// Stages that are under way end here.
void stop_recording();

}  // namespace msp
