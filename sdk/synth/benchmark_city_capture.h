#pragma once

#include "backend/device.h"
#include "capture/capture.h"
#include "synth/benchmark_city.h"

namespace msp {

// An aerial survey of the city, with 20 points on each block. A photo is the city's own render * 0.9 + 0.05.
// They are drawn now, and kept in the device's spill folder for as long as any copy of the capture lives.
Capture survey_benchmark_city(const BenchmarkCity& city, std::uint32_t downscale, const Device& device,
                              const Monitor& monitor);

}  // namespace msp
