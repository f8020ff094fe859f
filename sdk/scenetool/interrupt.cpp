#include "interrupt.h"

#include <atomic>
#include <csignal>
#include <thread>

namespace scenetool {
namespace {

std::atomic<const msp_context*> target = nullptr;
std::atomic<bool> signalled = false;
std::atomic<int> running_handlers = 0;

void on_signal(int) {
  ++running_handlers;
  signalled = true;
  msp_context_cancel(target);  // NOLINT(bugprone-signal-handler): documented as safe here.
  --running_handlers;
}

// A handler may run on any thread, so this waits for those that have already read the target.
const msp_context* take_target() {
  const msp_context* context = target.exchange(nullptr);
  while (running_handlers != 0) {
  }
  return context;
}

}  // namespace

InterruptHandler::InterruptHandler(const metrosplat::Context& context) {
  target = context.get();
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

InterruptHandler::~InterruptHandler() { take_target(); }

bool interrupted() { return signalled; }

void wait_for_interrupt(const std::function<bool()>& go_on) {
  while (!signalled && go_on()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

void ignore_interrupts() { msp_context_clear_cancel(take_target()); }

}  // namespace scenetool
