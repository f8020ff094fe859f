// Parallel work, on TBB, whose threads a host may share. TBB would pass a cancellation down from the caller's
// task, be it the host's or ours, and a loop would then return with its work undone. So each loop and task
// has a context of its own, and either finishes or throws.
#pragma once

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <cstddef>
#include <exception>
#include <utility>

#include "core/stage.h"

namespace msp {

struct OwnContext : tbb::task_group_context {
  OwnContext() : task_group_context(isolated) {}
};

// Calls body(first, end), on several threads, for runs that hold each index below `count` once. `name` is
// the stage that those threads are then in. The caller is handed no other work while it waits, so it may hold
// a lock.
template <class Body>
void for_each_run(const char* name, std::size_t count, const Body& body) {
  const auto piece = [&](const tbb::blocked_range<std::size_t>& run) {
    const Stage stage(name, Stage::Kind::piece);
    body(run.begin(), run.end());
  };
  OwnContext context;
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count), piece, context); });
}

template <class Body>
void for_each_index(const char* name, std::size_t count, const Body& body) {
  for_each_run(name, count, [&](std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) body(index);
  });
}

// One job at a time, beside the caller. Unwinding waits for it, so declare it after what it uses.
class Task {
 public:
  template <class Body>
  void start(const char* name, Body body) {
    group_.run([this, name, body = std::move(body)] {
      try {
        const Stage stage(name, Stage::Kind::piece);
        body();
      } catch (...) {
        failure_ = std::current_exception();
      }
    });
  }

  // Throws what the job threw.
  void finish() {
    group_.wait();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  std::exception_ptr failure_;  // Kept from the group, whose destructor would throw it during unwinding.
  OwnContext context_;
  tbb::task_group group_{context_};
};

}  // namespace msp
