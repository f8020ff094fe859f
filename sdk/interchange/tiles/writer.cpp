#include <map>

#include "interchange/earth_frame.h"
#include "interchange/gltf/description.h"
#include "interchange/spz/writer.h"
#include "interchange/tiles.h"
#include "interchange/tiles/folder.h"
#include "interchange/tiles/tileset.h"
#include "scene/levels.h"
#include "scene/validity.h"

namespace msp::tiles {
namespace {

// Viewers refine a tile whose error passes 16 pixels, unless told otherwise. That suits meshes with textures;
// splats have none, and would be a blur.
constexpr double kErrorGain = 4;
// A branch that lists this many tiles gets a tileset of its own, so that a city opens from a small file.
constexpr std::size_t kTilesInATileset = 64;
// Where glTF's extension cuts a splat off.
constexpr double kReachInSigmas = 3;

// Each tile is stored about its own middle, which keeps SPZ's precision however large the scene is.
std::string encode_glb(std::vector<Splat> splats, const Appearance& appearance, spz::Losses& losses) {
  Box centres;
  for (Splat& splat : splats) centres.include((splat = kLeftUpForward(splat)).position);
  const Vec3d middle = centres.centre();
  for (Splat& splat : splats) splat.position = splat.position - middle;
  const std::vector<std::byte> buffer = spz::encode(splats, appearance, losses);
  const gltf::Description description{.count = splats.size(),
                                      .sh_degree = appearance.sh_degree,
                                      .is_compressed = true,
                                      .centres = {centres.min - middle, centres.max - middle},
                                      .buffer_length = buffer.size(),
                                      .translation = middle};
  return description.glb_head().append(reinterpret_cast<const char*>(buffer.data()), buffer.size()) +
         description.glb_tail();
}

Box bounds_of(std::span<const Splat> splats) {
  Box bounds;
  for (const Splat& splat : splats) {
    const double reach =
        kReachInSigmas * std::exp(std::min<double>(max_element(splat.log_scale), spz::kMostLogScale));
    const Vec3d corner{reach, reach, reach};
    bounds.include({splat.position - corner, splat.position + corner});
  }
  return bounds;
}

class Writer {
 public:
  Writer(const SceneSource& scene, const TileFolder& folder) : scene_(scene), folder_(folder) {
    if (scene.summary().georeference && scene.summary().splats > 0) frame_.emplace(scene);
  }

  // Returns the top tileset.
  std::string write(const Monitor& monitor) {
    build_levels(scene_, "saving", monitor, [&](const BuiltBranch& built) { return write_content(built); });
    Top top{folder_.name(), folder_.number()};
    if (frame_) top.on_earth = frame_->on_earth();
    return format_tileset(orphans_.empty() ? Tile{{{}, {}}} : orphans_.begin()->second, top);
  }

  // Of the finest level.
  const spz::Losses& losses() const { return losses_; }

 private:
  std::function<void()> write_content(const BuiltBranch& built) {
    std::vector<Splat> splats = splats_of(built.pages);
    if (frame_) frame_->place(splats);
    Tile tile{bounds_of(splats), built.branch.error * kErrorGain * (frame_ ? frame_->scale() : 1)};
    spz::Losses losses;
    tile.content = folder_.write(built.branch.id, ".glb",
                                 encode_glb(std::move(splats), scene_.summary().appearance, losses));
    return [this, tile, losses, branch = built.branch, children = built.children] {
      if (children.empty()) losses_.add(losses);
      adopt(tile, branch, children);
    };
  }

  void adopt(Tile tile, const Branch& branch, const std::vector<BranchId>& children) {
    for (const BranchId& id : children) {
      tile.children.push_back(std::move(orphans_.extract(id).mapped()));
      tile.bounds.include(tile.children.back().bounds);
    }
    if (tile.count() >= kTilesInATileset && branch.tiles < scene_.summary().tiles)
      tile = {tile.bounds, tile.error, folder_.write(branch.id, ".json", format_tileset(tile, {}))};
    orphans_[branch.id] = std::move(tile);
  }

  const SceneSource& scene_;
  const TileFolder& folder_;
  std::optional<EarthFrame> frame_;
  std::map<BranchId, Tile> orphans_;  // Those whose parents are yet to come.
  spz::Losses losses_;
};

}  // namespace
}  // namespace msp::tiles

namespace msp {

void write_tiles(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions&,
                 const Monitor& monitor) {
  OutputFile file(path);
  const std::string name = file.name();
  check_export(scene.summary(), {.antialiasing = true, .georeference = true}, name, monitor);
  if (!scene.summary().georeference)
    monitor.warn(name +
                 ": the scene has no georeference, so it lies at the Earth's centre until a viewer moves it");
  tiles::TileFolder folder(path);
  with_context(name, [&] {
    tiles::Writer writer(scene, folder);
    file.write(writer.write(monitor));
    writer.losses().warn(name, monitor);
  });
  file.commit();
  folder.keep();
}

}  // namespace msp
