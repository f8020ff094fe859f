#include "scene/page_store.h"

#include "core/parallel.h"
#include "scene/extent.h"

namespace msp {

PageStore::PageStore(const Appearance& appearance, std::vector<Page> pages,
                     std::optional<TrainingRecord> training, std::uint64_t bytes_read,
                     std::optional<Georeference> georeference)
    : pages_((pages.size() + kPagesPerTile - 1) / kPagesPerTile),
      training_(std::move(training)),
      bytes_read_(bytes_read) {
  for (std::size_t index = 0; index < pages.size(); ++index) {
    pages_[index / kPagesPerTile].push_back(std::move(pages[index]));
  }
  summarise(appearance);
  summary_.georeference = std::move(georeference);
}

PageStore::PageStore(const SceneSource& scene, WithOptimiser with_optimiser)
    : pages_(scene.summary().tiles), training_(scene.training()) {
  for_each_index("copying splats", pages_.size(), [&](std::size_t tile) {
    pages_[tile] = scene.read_tile(tile, with_optimiser);
    if (with_optimiser == WithOptimiser::yes) return;
    for (Page& page : pages_[tile]) page.record.bound = page.tight_bound();
  });
  summarise(scene.summary().appearance);
  summary_.georeference = scene.summary().georeference;
  if (const std::shared_ptr<const RebuiltDrive> drive = scene.drive()) {
    std::vector<std::shared_ptr<const SceneSource>> actors(drive->actors.size());
    for (std::size_t actor = 0; actor < actors.size(); ++actor)
      actors[actor] = std::make_shared<PageStore>(*drive->read_actor(actor), with_optimiser);
    drive_ = std::make_shared<RebuiltDrive>(
        *drive, [kept = std::move(actors)](std::size_t actor) { return kept.at(actor); },
        drive->actor_splats);
  }
}

void PageStore::summarise(const Appearance& appearance) {
  summary_ = {.appearance = appearance, .tiles = pages_.size(), .has_optimiser = !pages_.empty()};
  for (const std::vector<Page>& pages : pages_) {
    TileSummary& tile = tiles_.emplace_back(TileSummary{.reach = 0});
    for (const Page& page : pages) {
      tile.splats += page.record.count;
      tile.centres.include(page.tight_centres());
      tile.reach = std::max(tile.reach, extent_of(page.record).reach);
      if (!page.optimiser) summary_.has_optimiser = false;
    }
    summary_.splats += tile.splats;
    summary_.centres.include(tile.centres);
  }
}

std::vector<Page> PageStore::read_tile(std::uint64_t index, WithOptimiser with_optimiser) const {
  std::vector<Page> tile;
  for (const Page& page : pages_.at(index)) tile.push_back(page.clone(with_optimiser));
  return tile;
}

}  // namespace msp
