#include "train/recipe.h"

namespace msp {

const Recipe& recipe() {
  static constexpr Recipe kRecipe;
  return kRecipe;
}

}  // namespace msp
