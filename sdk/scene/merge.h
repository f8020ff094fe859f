#pragma once

#include <memory>
#include <vector>

#include "scene/builder.h"

namespace msp {

// One scene with the tiles of all as they lie, which it reads on demand. It has fresh page ids, and no
// optimiser rows or drive.
std::shared_ptr<const SceneSource> join_scenes(std::vector<std::shared_ptr<const SceneSource>> scenes,
                                               SceneTraits traits);

// Joins them, with drives frozen at their first frames. The result has the highest of their SH degrees, the
// nearest of their near planes, and no training record. Anti-aliasing,
// background and georeference are those of the scene with the most splats, with a warning where others
// differ. Scenes with another georeference are moved into its frame. A single scene is returned as it is.
std::shared_ptr<const SceneSource> merge_scenes(std::vector<std::shared_ptr<const SceneSource>> scenes,
                                                const Monitor& monitor);

}  // namespace msp
