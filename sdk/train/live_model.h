#pragma once

#include "backend/page_cache.h"

namespace msp {

// A trainer's pages as a scene, read from whichever tier holds them. Its boxes have the slack of training. It
// is valid while the cache is left alone.
class LiveModel final : public SceneSource {
 public:
  // No pass may be in flight.
  LiveModel(PageCache& cache, const Appearance& appearance, const TrainingRecord& run,
            const std::optional<Georeference>& georeference);

  const SceneSummary& summary() const override { return summary_; }
  std::optional<TrainingRecord> training() const override { return run_; }
  TileSummary tile(std::uint64_t index) const override;
  std::vector<Page> read_tile(std::uint64_t index, WithOptimiser with_optimiser) const override {
    return cache_.read(regions_.at(index), with_optimiser);
  }
  std::uint64_t bytes_read() const override { return 0; }

 private:
  const PageCache& cache_;
  const TrainingRecord& run_;
  std::vector<RegionId> regions_;
  SceneSummary summary_;
};

}  // namespace msp
