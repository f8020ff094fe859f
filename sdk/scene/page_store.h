#pragma once

#include "scene/source.h"

namespace msp {

// A scene held in host memory.
class PageStore final : public SceneSource {
 public:
  // `bytes_read` is what it took to load the pages, if they came from a file.
  PageStore(const Appearance& appearance, std::vector<Page> pages,
            std::optional<TrainingRecord> training = {}, std::uint64_t bytes_read = 0,
            std::optional<Georeference> georeference = {});
  // A copy with the same tiles and actors. Without the optimiser its bounds are tight.
  PageStore(const SceneSource& scene, WithOptimiser with_optimiser);

  const SceneSummary& summary() const override { return summary_; }
  std::optional<TrainingRecord> training() const override { return training_; }
  std::shared_ptr<const RebuiltDrive> drive() const override { return drive_; }
  TileSummary tile(std::uint64_t index) const override { return tiles_.at(index); }
  std::vector<Page> read_tile(std::uint64_t index, WithOptimiser with_optimiser) const override;
  std::uint64_t bytes_read() const override { return bytes_read_; }

 private:
  void summarise(const Appearance& appearance);

  SceneSummary summary_;
  std::vector<std::vector<Page>> pages_;  // Of each tile.
  std::vector<TileSummary> tiles_;
  std::optional<TrainingRecord> training_;
  std::shared_ptr<const RebuiltDrive> drive_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace msp
