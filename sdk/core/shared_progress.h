#pragma once

#include <cstdint>
#include <mutex>

#include "core/monitor.h"

namespace msp {

// Counts work that several threads finish, and reports it from one of them at a time.
class SharedProgress {
 public:
  SharedProgress(const Monitor& monitor, const char* stage, std::uint64_t items,
                 std::uint64_t steps_per_item = 1)
      : monitor_(monitor), stage_(stage), items_(items), steps_per_item_(steps_per_item) {}

  void step() {
    const std::scoped_lock lock(mutex_);
    monitor_.progress(stage_, ++steps_ / steps_per_item_, items_);
  }

 private:
  const Monitor& monitor_;
  const char* stage_;
  std::uint64_t items_, steps_per_item_, steps_ = 0;
  std::mutex mutex_;
};

}  // namespace msp
