#include "interchange/tiles/tileset.h"

#include <nlohmann/json.hpp>

#include "interchange/gltf/layout.h"
#include "interchange/gltf/uri.h"
#include "interchange/tiles/folder.h"

namespace msp::tiles {
namespace {

using Json = nlohmann::json;

constexpr const char* kGltfContent = "3DTILES_content_gltf";

Json json_of(const Tile& tile, const std::string& prefix) {
  const Vec3d centre = tileset_axes(tile.bounds.centre()), half = tileset_axes(tile.bounds.size() * -0.5);
  Json json{{"geometricError", tile.error}};
  json["boundingVolume"]["box"] = {centre.x, centre.y, centre.z, half.x, 0, 0, 0, half.y, 0, 0, 0, half.z};
  if (!tile.content.empty()) json["content"]["uri"] = prefix + tile.content;
  for (const Tile& child : tile.children) json["children"].push_back(json_of(child, prefix));
  return json;
}

// Column by column.
Json transform_of(const Georeference& on_earth) {
  const auto column = [&](const Vec3d& axis) { return on_earth.rotation * tileset_axes(axis); };
  const Vec3d x = column({1, 0, 0}), y = column({0, 1, 0}), z = column({0, 0, 1}), t = on_earth.translation;
  return {x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, t.x, t.y, t.z, 1};
}

}  // namespace

std::size_t Tile::count() const {
  std::size_t total = 1;
  for (const Tile& child : children) total += child.count();
  return total;
}

std::string format_tileset(const Tile& root, const std::optional<Top>& top) {
  const double error_of_nothing = std::max(length(root.bounds.size()), 2 * root.error);
  Json json{{"geometricError", error_of_nothing},
            {"root", json_of(root, top ? gltf::uri_of(top->folder) + "/" : "")}};
  json["asset"]["version"] = "1.1";
  json["root"]["refine"] = "REPLACE";
  // Version 1.1 has no need of this extension, but CesiumJS learns from it that the tiles are splats.
  const Json extensions = Json::array({gltf::kSplatting, gltf::kSpzCompression});
  json["extensionsUsed"][0] = kGltfContent;
  json["extensions"][kGltfContent] = {{"extensionsUsed", extensions}, {"extensionsRequired", extensions}};
  if (top) json["asset"]["extras"][TileFolder::kKey] = top->folder_number;
  if (top && top->on_earth) json["root"]["transform"] = transform_of(*top->on_earth);
  return json.dump();
}

}  // namespace msp::tiles
