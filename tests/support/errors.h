#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "core/error.h"

namespace msp::test {

// Whether the call throws this status, with a message that holds `text`.
template <class Call>
testing::AssertionResult fails_with(Status status, std::string_view text, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.status() == status && std::string_view(error.what()).find(text) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "expected status " << int(status) << " and \"" << text
                                       << "\", got status " << int(error.status()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it did not fail";
}

}  // namespace msp::test
