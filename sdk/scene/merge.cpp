#include "scene/merge.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "map/crs.h"
#include "scene/freeze.h"
#include "scene/quantile.h"
#include "scene/sample.h"
#include "scene/transform.h"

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

// Whether it leaves a box in place, to a millionth of its size.
bool leaves_in_place(const Transform& transform, const Box& box) {
  constexpr int kCorners = 8;
  for (int corner = 0; corner < kCorners; ++corner) {
    Vec3d point;
    for (int axis = 0; axis < 3; ++axis) point[axis] = ((corner >> axis & 1) != 0 ? box.max : box.min)[axis];
    if (length(transform(point) - point) > 1e-6 * length(box.size())) return false;
  }
  return true;
}

// That of input `index`, or nothing, with a warning, if it cannot be had in this system.
std::optional<Georeference> georeference_in(const std::string& crs, const SceneSource& scene,
                                            std::size_t index, const Monitor& monitor) {
  const Georeference& own = *scene.summary().georeference;
  if (lower_case(own.crs) == lower_case(crs)) return own;
  constexpr std::uint64_t kSampledTiles = 16;
  const Vec3d middle = quantile_of(sample_centres(scene, kSampledTiles), 0.5);
  try {
    return in_other_crs(own, crs, middle);
  } catch (const Error& error) {
    if (error.status() != Status::unsupported) throw;
    monitor.warn(
        fmt::format("input {} has another coordinate reference system than the largest input, and its splats "
                    "are not moved, so they may lie in the wrong place on the map: {}",
                    index + 1, error.what()));
    return {};
  }
}

// Moves the scenes into the frame of the georeference that it returns, where their own allow it.
std::optional<Georeference> share_frame(Scenes& scenes, const Monitor& monitor) {
  const auto& largest = *std::ranges::max_element(scenes, {}, [](const auto& scene) {
    return std::pair(scene->summary().georeference.has_value(), scene->summary().splats);
  });
  std::optional<Georeference> kept = largest->summary().georeference;
  for (std::size_t index = 0; kept && index < scenes.size(); ++index) {
    const SceneSummary& own = scenes[index]->summary();
    if (own.splats == 0) continue;
    if (!own.georeference) {
      monitor.warn(
          fmt::format("input {} has no georeference, and is taken to share the others' frame", index + 1));
    } else if (const auto place = georeference_in(kept->crs, *scenes[index], index, monitor)) {
      const Transform transform = transform_between(*place, *kept);
      if (!leaves_in_place(transform, own.centres))
        scenes[index] = transform_scene(scenes[index], transform, monitor);
    }
  }
  return kept;
}

class MergedScene final : public SceneSource {
 public:
  MergedScene(Scenes scenes, SceneTraits traits)
      : scenes_(std::move(scenes)), training_(std::move(traits.training)) {
    summary_.georeference = std::move(traits.georeference);
    summary_.appearance = traits.appearance;
    for (const auto& scene : scenes_) {
      first_tiles_.push_back(summary_.tiles);
      summary_.tiles += scene->summary().tiles;
      summary_.splats += scene->summary().splats;
      summary_.centres.include(scene->summary().centres);
    }
  }

  const SceneSummary& summary() const override { return summary_; }
  std::optional<TrainingRecord> training() const override { return training_; }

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
  std::optional<TrainingRecord> training_;
  std::vector<std::uint64_t> first_tiles_;
  SceneSummary summary_;
};

}  // namespace

std::shared_ptr<const SceneSource> join_scenes(Scenes scenes, SceneTraits traits) {
  return std::make_shared<MergedScene>(std::move(scenes), std::move(traits));
}

std::shared_ptr<const SceneSource> merge_scenes(Scenes scenes, const Monitor& monitor) {
  if (scenes.empty()) fail(Status::argument, "there are no scenes to merge");
  if (scenes.size() == 1) return scenes.front();
  for (auto& scene : scenes) scene = freeze_for("to merge it", scene, monitor);
  std::optional<Georeference> georeference = share_frame(scenes, monitor);
  const Appearance appearance = merge_appearances(scenes, monitor);
  return join_scenes(std::move(scenes), {appearance, std::move(georeference)});
}

}  // namespace msp
