// Views through each family of lens, for the SDK and for the reference.
#pragma once

#include <string>

#include "backend/scenes.h"

namespace msp::test {

struct LensCase {
  std::string name;
  Camera camera;
  reference::View view;

  // Splats of a few pixels all over the image, and a little beyond it.
  Splats scatter(int count, std::uint64_t seed = 1) const;
};

std::vector<LensCase> lens_cases();
LensCase lens_case(LensModel model);

}  // namespace msp::test
