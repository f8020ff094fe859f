#include "scene/merge.h"

#include <algorithm>

#include "core/error.h"

namespace msp {
namespace {

using Scenes = std::vector<std::shared_ptr<const SceneSource>>;

Appearance merge_appearances(const Scenes& scenes, const Monitor& monitor) {
  const auto& largest =
      *std::ranges::max_element(scenes, {}, [](const auto& scene) { return scene->summary().splats; });
  Appearance merged = largest->summary().appearance;
  for (std::size_t index = 0; index < scenes.size(); ++index) {
    if (scenes[index]->summary().splats == 0) continue;
    const Appearance& own = scenes[index]->summary().appearance;
    merged.sh_degree = std::max(merged.sh_degree, own.sh_degree);
    if (own.antialiased != merged.antialiased) {
      monitor.warn(
          fmt::format("input {} is {}anti-aliased, unlike the largest input and so the result; its small "
                      "splats will look {}",
                      index + 1, own.antialiased ? "" : "not ", own.antialiased ? "bolder" : "fainter"));
    }
    if (length(own.background - merged.background) != 0) {
      monitor.warn(
          fmt::format("input {} has another background; that of the largest input is kept", index + 1));
    }
    merged.near_plane = std::min(merged.near_plane, own.near_plane);
  }
  return merged;
}

class MergedScene final : public SceneSource {
 public:
  MergedScene(Scenes scenes, const Appearance& appearance) : scenes_(std::move(scenes)) {
    summary_.appearance = appearance;
    for (const auto& scene : scenes_) {
      first_tiles_.push_back(summary_.tiles);
      summary_.tiles += scene->summary().tiles;
      summary_.splats += scene->summary().splats;
      summary_.centres.include(scene->summary().centres);
    }
  }

  const SceneSummary& summary() const override { return summary_; }
  std::optional<TrainingRecord> training() const override { return {}; }

  TileSummary tile(std::uint64_t index) const override {
    const std::size_t part = part_of(index);
    return scenes_[part]->tile(index - first_tiles_[part]);
  }

  std::vector<Page> read_tile(std::uint64_t index, WithOptimiser /*with_optimiser*/) const override {
    const std::size_t part = part_of(index);
    std::vector<Page> pages = scenes_[part]->read_tile(index - first_tiles_[part], WithOptimiser::no);
    for (std::size_t page = 0; page < pages.size(); ++page)
      pages[page].record.id = index * kPagesPerTile + page;
    return pages;
  }

  std::uint64_t bytes_read() const override {
    std::uint64_t bytes = 0;
    for (const auto& scene : scenes_) bytes += scene->bytes_read();
    return bytes;
  }

 private:
  std::size_t part_of(std::uint64_t tile) const {
    return std::ranges::upper_bound(first_tiles_, tile) - first_tiles_.begin() - 1;
  }

  Scenes scenes_;
  std::vector<std::uint64_t> first_tiles_;
  SceneSummary summary_;
};

}  // namespace

std::shared_ptr<const SceneSource> merge_scenes(Scenes scenes, const Monitor& monitor) {
  if (scenes.empty()) fail(Status::argument, "there are no scenes to merge");
  if (scenes.size() == 1) return scenes.front();
  const Appearance appearance = merge_appearances(scenes, monitor);
  return std::make_shared<MergedScene>(std::move(scenes), appearance);
}

}  // namespace msp
