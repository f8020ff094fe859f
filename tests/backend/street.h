// A long scene, of which each camera sees a few regions.
#pragma once

#include "backend/rig.h"

namespace msp::test::street {

inline constexpr int kStations = 36;

reference::View view(int station);
Splats splats();
// 288 pages, in regions of several sizes.
Paging paging();
inline std::vector<Page> pages() { return pages_of(splats(), paging()); }

// The device holds a quarter of the pages, and `lowest` is the last tier that they need.
Capacity capacity(Tier lowest);

// From stations in no order, each pulling its own way.
std::vector<TrainingStep> steps(int count);
// Tells the cache of all the steps first.
void train(Rig& rig, std::span<const TrainingStep> steps);

}  // namespace msp::test::street
