#pragma once

#include <cstdint>
#include <regex>
#include <stdexcept>

#include "core/error.h"

namespace msp::test {

// In bytes: the least budget that the call's refusal names.
template <class Call>
std::uint64_t least_named_by(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    std::cmatch match;
    if (std::regex_search(error.what(), match, std::regex("at least ([0-9]+) MiB"))) {
      return std::stoull(match[1]) << 20;
    }
  }
  throw std::runtime_error("no refusal names a budget");
}

}  // namespace msp::test
