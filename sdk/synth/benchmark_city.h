#pragma once

#include "scene/source.h"

namespace msp {

// A square grid of 50 m blocks about the origin, each with one building and 10,000 random splats, so that
// every view from the air is the same work at any size. The ground is y = 0, and up is -y.
// It holds no splats: a tile, which is half a block, is generated whenever it is read.
class BenchmarkCity : public SceneSource {
 public:
  // The grid whose splats are nearest to this count.
  BenchmarkCity(std::uint64_t splats, std::uint64_t seed);

  std::uint64_t seed() const { return seed_; }
  // The tile's first splats as they are generated, which lie evenly over its surfaces.
  std::vector<Splat> sample(std::uint64_t tile, std::size_t count) const;

  const SceneSummary& summary() const override { return summary_; }
  std::optional<TrainingRecord> training() const override { return {}; }
  TileSummary tile(std::uint64_t index) const override;
  std::vector<Page> read_tile(std::uint64_t index, WithOptimiser with_optimiser) const override;
  std::uint64_t bytes_read() const override { return 0; }

 private:
  std::uint64_t seed_;
  std::vector<Vec3d> roofs_;  // The middle of each block's roof.
  SceneSummary summary_;
};

}  // namespace msp
