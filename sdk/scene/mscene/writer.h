#pragma once

#include "core/file.h"
#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

// How a file keeps its splats: as they are, as they are with the optimiser's state, or quantised.
enum class Keeping : std::uint8_t { exact, checkpoint, compact };

// Writes the scene to an empty file, and does not commit it. A checkpoint keeps the order of its tiles and
// the slack of its pages' bounds. Other scenes get levels of detail, the order of their tree, and tight
// bounds. A scene that readers would refuse is a failure.
void write_mscene(const SceneSource& scene, OutputFile& file, Keeping keeping, const Monitor& monitor);

}  // namespace msp
