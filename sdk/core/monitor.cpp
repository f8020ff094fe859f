#include "core/monitor.h"

#include "core/error.h"

namespace msp {

Monitor::Monitor(LogCallback log, ProgressCallback progress)
    : log_(std::move(log)), progress_(std::move(progress)) {}

void Monitor::info(const std::string& message) const { log(LogLevel::info, message); }

void Monitor::warn(const std::string& message) const { log(LogLevel::warning, message); }

void Monitor::progress(const char* stage, std::uint64_t done, std::uint64_t total) const {
  const std::scoped_lock lock(mutex_);
  if (progress_ && !progress_(stage, done, total)) fail(Status::cancelled, "cancelled while {}", stage);
}

void Monitor::log(LogLevel level, const std::string& message) const {
  const std::scoped_lock lock(mutex_);
  if (log_) log_(level, message);
}

}  // namespace msp
