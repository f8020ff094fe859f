// 3D Tiles 1.1: a tree of GLB files, each compressed as SPZ.
#pragma once

#include "interchange/options.h"

namespace msp {

// The tiles go into a new folder beside `path`. That of a tileset which this replaces is removed last.
void write_tiles(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions& options,
                 const Monitor& monitor);

}  // namespace msp
