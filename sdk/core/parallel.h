#pragma once

#include <tbb/parallel_for.h>

#include <cstddef>

#include "core/stage.h"

namespace msp {

// Calls body(first, end), on several threads, for runs that hold each index below `count` once. `name` is
// the stage that those threads are then in.
template <class Body>
void for_each_run(const char* name, std::size_t count, const Body& body) {
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count),
                    [&](const tbb::blocked_range<std::size_t>& run) {
                      const Stage stage(name, Stage::Kind::piece);
                      body(run.begin(), run.end());
                    });
}

template <class Body>
void for_each_index(const char* name, std::size_t count, const Body& body) {
  for_each_run(name, count, [&](std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) body(index);
  });
}

}  // namespace msp
