#pragma once

#include <vector>

#include "backend/regrowth.h"

namespace msp::cpu {

// As Backend::survey and Backend::regrow, for one region.
std::vector<float> surviving_tensions(const RegionPages& region, const Pruning& pruning);
void regrow(const Regrowth& regrowth, const Pruning& pruning, const Halving& halving);

}  // namespace msp::cpu
