#pragma once

#include <memory>
#include <vector>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

// One scene with the tiles of all, which it reads on demand. It has the highest of their SH degrees, the
// nearest of their near planes, fresh page ids, and no training record or optimiser rows. Anti-aliasing,
// background and georeference are those of the scene with the most splats, with a warning where others
// differ. Scenes with another georeference are moved into its frame. A single scene is returned as it is.
std::shared_ptr<const SceneSource> merge_scenes(std::vector<std::shared_ptr<const SceneSource>> scenes,
                                                const Monitor& monitor);

}  // namespace msp
