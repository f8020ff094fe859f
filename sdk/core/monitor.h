#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

namespace msp {

enum class LogLevel : std::uint8_t { info, warning };

// How long jobs talk to the host: the log, progress and cancelling. Thread-safe; callbacks never overlap.
class Monitor {
 public:
  using LogCallback = std::function<void(LogLevel level, const std::string& message)>;
  // Returns false to cancel the job.
  using ProgressCallback = std::function<bool(const char* stage, std::uint64_t done, std::uint64_t total)>;

  Monitor() = default;
  Monitor(LogCallback log, ProgressCallback progress);

  void info(const std::string& message) const;
  void warn(const std::string& message) const;
  // `stage` is a few words such as "decoding photos". Throws Status::cancelled if the host asks to stop.
  void progress(const char* stage, std::uint64_t done, std::uint64_t total) const;

 private:
  void log(LogLevel level, const std::string& message) const;

  LogCallback log_;
  ProgressCallback progress_;
  // Recursive, since a callback may call back into the SDK.
  mutable std::recursive_mutex mutex_;
};

}  // namespace msp
