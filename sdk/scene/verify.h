#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

struct VerifyReport {
  std::uint64_t tiles = 0;
  std::uint64_t damaged_tiles = 0;  // Those whose splats cannot be read.
  std::uint64_t splats = 0;         // In the other tiles.
  // One message for each damaged part, naming the file, the part and the cause. Empty if all is sound.
  std::vector<std::string> problems;
};

// Reads every part of the scene, going on past the damaged ones.
VerifyReport verify(const SceneSource& scene, const Monitor& monitor);

}  // namespace msp
