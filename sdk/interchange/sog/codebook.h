#pragma once

#include <cstdint>
#include <vector>

#include "interchange/sog/meta.h"

namespace msp::sog {

// Rising values that stand for the samples with little squared error, and with none if they are few enough.
Codebook fit_codebook(std::vector<float> samples);

// Of the entry that is nearest, in a codebook that rises.
inline std::uint8_t code_of(float value, const Codebook& codebook) {
  std::size_t code = 0;
  for (std::size_t step = codebook.size() / 2; step > 0; step /= 2)
    code += 2 * value > codebook[code + step - 1] + codebook[code + step] ? step : 0;
  return std::uint8_t(code);
}

}  // namespace msp::sog
