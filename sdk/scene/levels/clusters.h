#pragma once

#include <cstdint>
#include <vector>

#include "scene/levels/blob.h"

namespace msp::levels {

struct Clusters {
  std::vector<Blob> blobs;
  std::vector<std::uint32_t> owners;  // For each blob that was given, the one of these that it is part of.
};

// Merges pairs of neighbours, those that change the picture least first, until `count` (at least 1) are left.
Clusters cluster(std::vector<Blob> blobs, std::size_t count);

}  // namespace msp::levels
