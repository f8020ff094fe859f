#pragma once

#include <span>
#include <vector>

#include "scene/page.h"

namespace msp::levels {

struct Coarsened {
  std::vector<Page> pages;
  double error = 0;  // The size of the detail that was lost in this step.
};

// One tile that looks, from afar, as these pages do. They are those of a few tiles.
Coarsened coarsen(std::span<const Page> pages);

}  // namespace msp::levels
