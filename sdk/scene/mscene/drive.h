// The payload of the drive chunk.
#pragma once

#include "scene/mscene/index.h"

namespace msp::mscene {

struct StoredDrive {
  Drive drive;
  std::vector<std::vector<Entry>> tiles;  // Of each actor.
};

Bytes encode_drive(const StoredDrive& own);
StoredDrive decode_drive(const Bytes& payload);

}  // namespace msp::mscene
