#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/monitor.h"
#include "core/parallel.h"

namespace msp {

// Calls consume(produce(index)) for each index below `count`. Results are produced in parallel, a few for
// each thread and no more than `most_ahead` at a time, so memory stays bounded. They are consumed in order on
// the calling thread, which also makes all calls to the monitor.
template <class Produce, class Consume>
void process_in_order(std::uint64_t count, const char* stage, const Monitor& monitor, const Produce& produce,
                      const Consume& consume, std::uint64_t most_ahead = UINT64_MAX) {
  struct Job {
    decltype(produce(count)) result;
    Task producer;
  };
  const Stage whole(stage);
  monitor.progress(stage, 0, count);
  const std::uint64_t ahead =
      std::min({count, most_ahead, 3 * std::uint64_t(tbb::this_task_arena::max_concurrency())});
  std::vector<Job> jobs(ahead);
  const auto start = [&](std::uint64_t index) {
    Job& job = jobs[index % ahead];
    job.producer.start(stage, [&job, &produce, index] { job.result = produce(index); });
  };
  for (std::uint64_t index = 0; index < ahead; ++index) start(index);
  for (std::uint64_t index = 0; index < count; ++index) {
    Job& job = jobs[index % ahead];
    job.producer.finish();
    auto result = std::move(job.result);
    if (index + ahead < count) start(index + ahead);
    consume(std::move(result));
    monitor.progress(stage, index + 1, count);
  }
}

}  // namespace msp
