// The PLY files of 3D Gaussian splatting. docs/formats.md lists the dialects.
#pragma once

#include <memory>

#include "core/file.h"
#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

// Loads the whole file into a PageStore.
std::shared_ptr<const SceneSource> read_ply(const ByteSource& source, const Monitor& monitor);

// Writes to an empty file, and does not commit it.
void write_ply(const SceneSource& scene, OutputFile& file, const Monitor& monitor);

}  // namespace msp
