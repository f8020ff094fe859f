#pragma once

#include <cstdint>
#include <filesystem>

#include "core/file.h"
#include "core/stage.h"

namespace msp {

struct TraceSummary {
  std::uint64_t events = 0, dropped_events = 0;
  // From the first kernel to the last, and the share of that between events. Over all GPUs.
  double gpu_seconds = 0, gpu_idle_share = 0;
};

// Records every thread's stages, and every GPU's work, into a file in the Trace Event Format, which Perfetto
// opens.
class Trace {
 public:
  // Fails now if the file cannot be written, or if another trace is under way.
  Trace(const std::filesystem::path& path, std::size_t max_events);
  // Writes nothing.
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  // Ends the trace, even if it then fails to write the file.
  TraceSummary finish();

 private:
  OutputFile file_;
  Recording recording_;
  bool finished_ = false;
};

}  // namespace msp
