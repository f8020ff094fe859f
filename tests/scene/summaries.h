#pragma once

#include <set>

#include "scene/fixtures.h"
#include "scene/paging.h"

namespace msp::test {

inline bool same_box(const Box& a, const Box& b) {
  return length(a.min - b.min) + length(a.max - b.max) == 0;
}

// Holds what a scene says of itself against its splats.
inline void expect_tight_summaries(const SceneSource& scene) {
  std::set<std::uint64_t> ids;
  std::uint64_t splats = 0;
  Box all;
  for (std::uint64_t index = 0; index < scene.summary().tiles; ++index) {
    TileSummary found{.reach = 0};
    for (const Page& page : scene.read_tile(index, WithOptimiser::no)) {
      EXPECT_TRUE(ids.insert(page.record.id).second);
      EXPECT_TRUE(same_box(page.record.centres(), page.tight_centres()));
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane, ++found.splats) {
        const Splat splat = page.splat(lane);
        found.centres.include(splat.position);
        found.reach = std::max(found.reach, 3.34 * std::exp(double(max_element(splat.log_scale))));
      }
    }
    const TileSummary said = scene.tile(index);
    EXPECT_EQ(said.splats, found.splats);
    EXPECT_TRUE(same_box(said.centres, found.centres));
    EXPECT_DOUBLE_EQ(said.reach, found.reach);
    splats += found.splats;
    all.include(found.centres);
  }
  EXPECT_EQ(scene.summary().splats, splats);
  EXPECT_TRUE(splats == 0 || same_box(scene.summary().centres, all));
}

inline void expect_full_tiles(const SceneSource& scene) {
  for (std::uint64_t index = 0; index + 1 < scene.summary().tiles; ++index)
    EXPECT_EQ(scene.tile(index).splats, kSplatsPerTile);
}

}  // namespace msp::test
