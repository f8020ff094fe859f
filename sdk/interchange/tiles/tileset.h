// The JSON of a tileset. Its frame is glTF's, turned so that z is up.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "math/georeference.h"

namespace msp::tiles {

// From the scene's axes, where -y is taken for up, to the tileset's. It is its own inverse.
inline Vec3d tileset_axes(const Vec3d& v) { return {-v.x, -v.z, -v.y}; }

struct Tile {
  Box bounds;  // Of all that it and its children draw, in the scene's axes.
  double error = 0;
  std::string content;  // The name of a GLB, or of a tileset that holds the rest of the tree. May be empty.
  std::vector<Tile> children;

  // Itself, and those below it.
  std::size_t count() const;
};

// What the tileset that viewers open has beyond those that it leads to.
struct Top {
  std::string folder;  // Of the tiles.
  std::uint64_t folder_number = 0;
  std::optional<Georeference> on_earth;  // Rigid and geocentric, from the scene's axes.
};

std::string format_tileset(const Tile& root, const std::optional<Top>& top);

}  // namespace msp::tiles
