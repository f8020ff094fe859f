#include "core/trace.h"

#include "arguments.h"

using namespace msp;
using namespace msp::api;

struct msp_trace {
  Trace trace;
};

msp_status msp_trace_start(const char* path, const msp_trace_options* options, msp_trace** out) {
  return guard_new(out, [&] {
    const auto given = read_options<msp_trace_options>(options, MSP_TRACE_OPTIONS_INIT);
    check_range(given.max_events, 1, MSP_MAX_TRACE_EVENTS, "max_events");
    // The working folder may have changed by the time that the file is put in place.
    return msp_trace{{std::filesystem::absolute(read_path(path)), std::size_t(given.max_events)}};
  });
}

msp_status msp_trace_finish(msp_trace* trace, msp_trace_info* info) {
  return guard([&] {
    // Before there is a trace to lose.
    write_struct(info, {}, "info");
    const TraceSummary summary = need(trace, "trace").trace.finish();
    write_struct(info,
                 {.events = summary.events,
                  .dropped_events = summary.dropped_events,
                  .gpu_seconds = summary.gpu_seconds,
                  .gpu_idle_share = summary.gpu_idle_share},
                 "info");
  });
}

void msp_trace_release(msp_trace* trace) { delete trace; }
