#pragma once

#include <functional>

#include "metrosplat/metrosplat.hpp"

namespace scenetool {

// While it lives, Ctrl-C and SIGTERM cancel the context's jobs in place of ending the process.
class InterruptHandler {
 public:
  explicit InterruptHandler(const metrosplat::Context& context);
  ~InterruptHandler();
  InterruptHandler(const InterruptHandler&) = delete;
  InterruptHandler& operator=(const InterruptHandler&) = delete;
};

// Whether one of those signals has come.
bool interrupted();

// Returns once one has come, or `go_on` is false.
void wait_for_interrupt(const std::function<bool()>& go_on);

// Clears the cancel, and ignores the signals from now on: a second Ctrl-C must not spoil the save that the
// first one asked for.
void ignore_interrupts();

}  // namespace scenetool
