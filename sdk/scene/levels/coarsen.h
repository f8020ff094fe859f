#pragma once

#include <span>
#include <vector>

#include "scene/page.h"

namespace msp::levels {

struct Coarsened {
  std::vector<Page> pages;
  double error = 0;  // The size of the detail that was lost in this step.
};

// Gives the splats the size that they had on screen, in the photos that they were fitted to.
void widen_by_grain(std::span<Page> pages);

// One tile that looks, from afar, as these pages do. They are those of a few tiles.
Coarsened coarsen(std::span<const Page> pages);

}  // namespace msp::levels
