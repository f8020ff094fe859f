#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace msp {

enum class Status : std::uint8_t {
  argument = 1,  // The caller asked for something that makes no sense.
  io,            // A file is missing, or could not be read or written.
  corrupt,       // A file is truncated, damaged or not what it claims to be.
  version,       // A file needs a later release.
  unsupported,   // Valid input that we cannot handle, or that is past a stated limit.
  memory,        // Out of host or device memory.
  device,        // The GPU is absent or has failed.
  cancelled,
  internal,
};

// The one exception type of the SDK. Its message names the file, if there is one, and the cause.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

template <class... Args>
[[noreturn]] void fail(Status status, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace msp
