#pragma once

#include "scene/mscene/chunk_file.h"
#include "scene/mscene/drive.h"

namespace msp::mscene {

// Its actors read their tiles from the file on demand.
std::shared_ptr<const RebuiltDrive> with_actors(StoredDrive stored, const ChunkFile& file);

}  // namespace msp::mscene
