#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "scene/source.h"

namespace msp {

// Of every splat in at most this many tiles, evenly spaced in the scene's order.
inline std::vector<Vec3d> sample_centres(const SceneSource& scene, std::uint64_t most_tiles) {
  const std::uint64_t tiles = scene.summary().tiles, samples = std::min(tiles, most_tiles);
  std::vector<Vec3d> centres;
  for (std::uint64_t sample = 0; sample < samples; ++sample) {
    for (const Page& page : scene.read_tile(sample * tiles / samples, WithOptimiser::no)) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane)
        centres.push_back(page.splat(lane).position);
    }
  }
  return centres;
}

}  // namespace msp
