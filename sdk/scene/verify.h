#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

struct VerifyReport {
  std::uint64_t tiles = 0;
  std::uint64_t damaged_tiles = 0;  // Those whose splats cannot be read.
  std::uint64_t splats = 0;         // In the other tiles.
  // One message for each damaged part, naming it and the cause. Empty if all is sound.
  std::vector<std::string> problems;

  void add(const std::string& problem);
  // Adds the damage, if any, that `read` fails with. Other failures pass through.
  void attempt(const std::function<void()>& read);
};

// Reads every part of the scene, going on past the damaged ones.
VerifyReport verify(const SceneSource& scene, const Monitor& monitor);

}  // namespace msp
