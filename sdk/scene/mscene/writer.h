#pragma once

#include "core/file.h"
#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

// Writes the scene's tiles as they are, in order, to an empty file, and does not commit it. A checkpoint
// keeps the slack of its pages' bounds; other scenes get tight ones. A scene that readers would refuse is a
// failure.
void write_mscene(const SceneSource& scene, OutputFile& file, WithOptimiser with_optimiser,
                  const Monitor& monitor);

}  // namespace msp
