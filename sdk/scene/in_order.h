#pragma once

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/monitor.h"

namespace msp {

// Calls consume(produce(index)) for each index below `count`. Results are produced in parallel, a few for
// each thread at a time, so memory stays bounded. They are consumed in order on the calling thread, which
// also makes all calls to the monitor.
template <class Produce, class Consume>
void process_in_order(std::uint64_t count, const char* stage, const Monitor& monitor, const Produce& produce,
                      const Consume& consume) {
  const std::uint64_t batch = 2 * std::uint64_t(tbb::this_task_arena::max_concurrency());
  std::vector<decltype(produce(count))> ready, next;
  std::uint64_t started = 0, done = 0;
  monitor.progress(stage, done, count);
  while (done < count) {
    next.resize(std::min(batch, count - started));
    tbb::task_group producers;
    producers.run([&] {
      tbb::parallel_for(std::size_t{0}, next.size(), [&](std::size_t i) { next[i] = produce(started + i); });
    });
    for (auto& result : ready) {
      consume(std::move(result));
      monitor.progress(stage, ++done, count);
    }
    producers.wait();
    started += next.size();
    ready = std::exchange(next, {});
  }
}

}  // namespace msp
