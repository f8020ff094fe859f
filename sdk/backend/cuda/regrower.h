#pragma once

#include <vector>

#include "backend/cuda/interval.h"
#include "backend/cuda/regrowth_kernels.h"

namespace msp::cuda {

// Runs the kernels of maintenance, on a stream that goes ahead of any passes in flight.
class Regrower {
 public:
  // `queue` counts its memory.
  Regrower(Queue& queue, GpuClock& clock);

  // As in Backend.
  void survey(std::span<const RegionPages> regions, const Pruning& pruning,
              std::span<std::vector<float>> tensions);
  void regrow(std::span<const Regrowth> regions, const Pruning& pruning, const Halving& halving);
  // Spent in kernels.
  double seconds() const { return seconds_; }

 private:
  // On the host.
  struct Exchange {
    RegrowthPlan plan;
    std::array<float, kMostSourcePages * kPageSize> tensions;
    std::array<PageRecord, kMostTargetPages> records;
  };

  struct Counts {
    std::uint32_t regions = 0, sources = 0, targets = 0;
  };

  void list(const Regrowth& region, Counts& counts);
  void begin();
  void finish(const char* name);

  GpuClock& clock_;
  Stream stream_ = make_stream(Urgency::high);
  Interval interval_{2};
  PinnedArray<Exchange> exchange_;
  DeviceArray<RegrowthMemory> memory_;
  double seconds_ = 0;
};

}  // namespace msp::cuda
