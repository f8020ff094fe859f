#include "scene/edit.h"

#include "scene/freeze.h"
#include "scene/in_order.h"
#include "scene/lazy_scene.h"
#include "scene/thinning.h"
#include "scene/validity.h"

namespace msp {
namespace {

using Scene = std::shared_ptr<const SceneSource>;

constexpr Box kEverywhere{{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL, HUGE_VAL}};
// A tile in flight, as pages and as splats.
constexpr std::uint64_t kTileBytes = 4 << 20;

bool holds(const Box& outer, const Box& inner) {
  return is_at_most(outer.min, inner.min) && is_at_most(inner.max, outer.max);
}

bool meet(const Box& a, const Box& b) { return is_at_most(a.min, b.max) && is_at_most(b.min, a.max); }

// The splats of a scene that lie in a box, a tile at a time.
class Cropped {
 public:
  Cropped(const SceneSource& scene, const Box& box, std::uint64_t most_ahead, const Monitor& monitor)
      : scene_(scene), box_(box), most_ahead_(most_ahead), monitor_(monitor) {
    find_tiles(std::nullopt);
  }

  // Reads only the tiles that the box cuts.
  std::uint64_t count() const {
    std::uint64_t total = 0;
    const auto count_tile = [&](std::uint64_t index) -> std::uint64_t {
      const Branch& tile = tiles_[index];
      return holds(box_, tile.own.centres) ? tile.own.splats : read(tile).splats.size();
    };
    process_in_order(
        tiles_.size(), "counting splats", monitor_, count_tile,
        [&](std::uint64_t splats) { total += splats; }, most_ahead_);
    return total;
  }

  // Calls consume(produce(splats)) for each tile, as process_in_order does.
  template <class Produce, class Consume>
  void process(const char* stage, const Produce& produce, const Consume& consume) const {
    process_in_order(
        tiles_.size(), stage, monitor_, [&](std::uint64_t index) { return produce(read(tiles_[index])); },
        consume, most_ahead_);
  }

 private:
  void find_tiles(const std::optional<BranchId>& parent) {
    for (const Branch& branch : scene_.branches(parent)) {
      if (!meet(box_, branch.own.centres)) continue;
      if (branch.id.level == 0) {
        tiles_.push_back(branch);
      } else {
        find_tiles(branch.id);
      }
    }
  }

  TileSplats read(const Branch& tile) const {
    TileSplats found;
    found.splats.reserve(tile.own.splats);
    for (const Page& page : scene_.read_tile(tile.id.first_tile, WithOptimiser::no)) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
        const Splat splat = page.splat(lane);
        if (holds(box_, {splat.position, splat.position})) found.splats.push_back(splat);
      }
      found.page_ends.push_back(found.splats.size());
    }
    return found;
  }

  const SceneSource& scene_;
  Box box_;
  std::uint64_t most_ahead_;
  const Monitor& monitor_;
  std::vector<Branch> tiles_;
};

void add_thinned(const Cropped& cropped, Thinning thinning, SceneBuilder& builder) {
  cropped.process(
      "ranking splats", [&](const TileSplats& tile) { return thinning.ranks(tile); },
      [&](const Thinning::Ranks& ranks) { thinning.count(ranks); });
  thinning.settle();
  cropped.process(
      "thinning splats",
      [&](TileSplats tile) {
        Thinning::Ranks ranks = thinning.ranks(tile);
        return std::pair(std::move(tile.splats), std::move(ranks));
      },
      [&](const auto& ranked) {
        for (std::size_t index = 0; index < ranked.first.size(); ++index) {
          if (thinning.keeps(ranked.second[index])) builder.add({&ranked.first[index], 1});
        }
      });
}

Scene select_splats(const SceneSource& scene, const Box& box, std::uint64_t most, int sh_degree,
                    const Workspace& workspace, const Monitor& monitor) {
  const std::uint64_t budget = workspace.budget(), reading_bytes = budget / 4;
  const Cropped cropped(scene, box, std::max<std::uint64_t>(1, reading_bytes / kTileBytes), monitor);
  SceneBuilder builder({budget - reading_bytes, workspace.spill_folder}, sh_degree);
  const std::uint64_t splats = most < scene.summary().splats ? cropped.count() : 0;
  if (most < splats) {
    add_thinned(cropped, Thinning(splats, most), builder);
  } else {
    cropped.process(
        "cropping splats", [](TileSplats tile) { return std::move(tile.splats); },
        [&](const std::vector<Splat>& kept) { builder.add(kept); });
  }
  SceneTraits traits = traits_of(scene);
  traits.appearance.sh_degree = sh_degree;
  traits.bytes_read = scene.bytes_read();
  return std::move(builder).finish(std::move(traits), monitor);
}

Scene lower_sh_degree(const Scene& scene, int sh_degree) {
  SceneTraits traits = traits_of(*scene);
  traits.appearance.sh_degree = sh_degree;
  std::vector<TileSummary> tiles(scene->summary().tiles);
  for (std::uint64_t index = 0; index < tiles.size(); ++index) tiles[index] = scene->tile(index);
  const auto read = [source = scene.get(), sh_degree](std::uint64_t tile) {
    std::vector<Page> pages = source->read_tile(tile, WithOptimiser::no);
    for (Page& page : pages)
      std::fill(page.splats->begin() + row::count(sh_degree), page.splats->begin() + row::echo, Row{});
    return pages;
  };
  std::shared_ptr<RebuiltDrive> drive;
  if (const std::shared_ptr<const RebuiltDrive> own = scene->drive()) {
    drive = std::make_shared<RebuiltDrive>(*own);
    drive->read_actor = [own, sh_degree](std::size_t actor) {
      return lower_sh_degree(own->read_actor(actor), sh_degree);
    };
  }
  return std::make_shared<LazyScene>(std::move(traits), std::move(tiles), read, scene, std::move(drive));
}

}  // namespace

void check_edits(const Edits& edits) {
  if (edits.time && !std::isfinite(*edits.time)) fail(Status::argument, "the time is {}", *edits.time);
  if (edits.crop && !is_at_most(edits.crop->min, edits.crop->max))
    fail(Status::argument, "the crop box's first corner must be at or below its second along every axis");
  if (edits.transform) check_transform(*edits.transform);
  if (edits.sh_degree && (*edits.sh_degree < 0 || *edits.sh_degree > kMaxShDegree))
    fail(Status::argument, "the SH degree is {}, not 0 to {}", *edits.sh_degree, kMaxShDegree);
}

Scene edit_scene(Scene scene, const Edits& edits, const Workspace& workspace, const Monitor& monitor) {
  check_edits(edits);
  if (edits.time) scene = freeze(scene, *edits.time, monitor);
  if (edits.crop || edits.max_splats || edits.transform) scene = freeze_for("to edit it", scene, monitor);
  const SceneSummary before = scene->summary();
  // SH bands turn each on its own, so those that go can go first.
  const int sh_degree = std::min(edits.sh_degree.value_or(kMaxShDegree), before.appearance.sh_degree);
  const Box box = edits.crop.value_or(kEverywhere);
  const std::uint64_t most = edits.max_splats.value_or(UINT64_MAX);
  if (most < before.splats || !holds(box, before.centres)) {
    scene = select_splats(*scene, box, most, sh_degree, workspace, monitor);
    if (scene->summary().splats == 0 && most > 0) {
      const auto& [low, high] = before.centres;
      monitor.warn(
          fmt::format("no splat lies in the crop box; the scene spans {:g},{:g},{:g} to {:g},{:g},{:g}",
                      low.x, low.y, low.z, high.x, high.y, high.z));
    }
  } else if (sh_degree < before.appearance.sh_degree) {
    scene = lower_sh_degree(scene, sh_degree);
  }
  return edits.transform ? transform_scene(scene, *edits.transform, monitor) : scene;
}

}  // namespace msp
