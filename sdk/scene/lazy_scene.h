#pragma once

#include <functional>
#include <memory>

#include "scene/builder.h"
#include "scene/extent.h"

namespace msp {

// Of pages whose bounds are tight.
inline void include_page(TileSummary& tile, const PageRecord& page) {
  tile.reach = std::max(tile.splats > 0 ? tile.reach : 0, extent_of(page).reach);
  tile.splats += page.count;
  tile.centres.include(page.centres());
}

inline SceneTraits traits_of(const SceneSource& scene) {
  return {scene.summary().appearance, scene.summary().georeference, scene.training()};
}

// A scene whose tiles are made when they are read. It has no optimiser rows.
class LazyScene final : public SceneSource {
 public:
  // It is called from several threads.
  using TileMaker = std::function<std::vector<Page>(std::uint64_t tile)>;

  // `source` is the scene, if any, that `make` reads. It is kept alive, and its bytes count as read.
  LazyScene(SceneTraits traits, std::vector<TileSummary> tiles, TileMaker make,
            std::shared_ptr<const SceneSource> source = {}, std::shared_ptr<const RebuiltDrive> drive = {})
      : summary_{.appearance = traits.appearance,
                 .tiles = tiles.size(),
                 .georeference = std::move(traits.georeference)},
        training_(std::move(traits.training)),
        bytes_read_(traits.bytes_read),
        tiles_(std::move(tiles)),
        make_(std::move(make)),
        source_(std::move(source)),
        drive_(std::move(drive)) {
    for (const TileSummary& tile : tiles_) {
      summary_.splats += tile.splats;
      summary_.centres.include(tile.centres);
    }
  }

  const SceneSummary& summary() const override { return summary_; }
  std::optional<TrainingRecord> training() const override { return training_; }
  std::shared_ptr<const RebuiltDrive> drive() const override { return drive_; }
  TileSummary tile(std::uint64_t index) const override { return tiles_.at(index); }
  std::vector<Page> read_tile(std::uint64_t index, WithOptimiser /*with_optimiser*/) const override {
    return make_(index);
  }
  std::uint64_t bytes_read() const override { return bytes_read_ + (source_ ? source_->bytes_read() : 0); }

 private:
  SceneSummary summary_;
  std::optional<TrainingRecord> training_;
  std::uint64_t bytes_read_;
  std::vector<TileSummary> tiles_;
  TileMaker make_;
  std::shared_ptr<const SceneSource> source_;
  std::shared_ptr<const RebuiltDrive> drive_;
};

}  // namespace msp
