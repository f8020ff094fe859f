// Other people's tools, which `npm ci` installs in tests/checkers.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

namespace msp::test {

// A path within tests/checkers.
std::filesystem::path checkers(const std::filesystem::path& name);

// Whether Node.js, given these arguments, ends with status 0. The message holds all that it printed.
testing::AssertionResult run_node(const std::vector<std::string>& arguments);

// Converts on the CPU, replacing `output`.
testing::AssertionResult splat_transform(const std::filesystem::path& input,
                                         const std::filesystem::path& output,
                                         const std::vector<std::string>& options = {});

}  // namespace msp::test

#define MSP_SKIP_WITHOUT_CHECKER(package)                                        \
  if (!std::filesystem::exists(msp::test::checkers("node_modules") / (package))) \
  GTEST_SKIP() << "needs " << (package) << "; run `npm ci` in " << msp::test::checkers("")

#define MSP_SKIP_WITHOUT_SPLAT_TRANSFORM() MSP_SKIP_WITHOUT_CHECKER("@playcanvas/splat-transform")
