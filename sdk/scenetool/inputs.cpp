#include "inputs.h"

#include <fmt/core.h>

#include <algorithm>

namespace scenetool {

void check_not_replaced(const std::filesystem::path& input, const std::filesystem::path& output,
                        const char* option) {
  std::error_code absent;
  if (!std::filesystem::equivalent(input, output, absent)) return;
  throw metrosplat::Error(MSP_ERROR_ARGUMENT, fmt::format("{} would write over {}; choose another place",
                                                          option, input.string()));
}

void check_trace_replaces_none(const Command& command, const std::filesystem::path& trace) {
  const auto check = [&](const std::optional<std::string>& file) {
    if (file) check_not_replaced(*file, trace, "--trace");
  };
  std::visit(
      [&](const auto& own) {
        if constexpr (requires { own.scene; }) check(own.scene);
        if constexpr (requires { own.capture; }) check(own.capture);
        if constexpr (requires { own.cameras; }) check(own.cameras);
        if constexpr (requires { own.scenario; }) check(own.scenario);
        if constexpr (requires { own.refine; }) check(own.refine);
        if constexpr (requires { own.output; }) check(own.output);
        if constexpr (requires { own.path; }) check(own.path);
        if constexpr (requires { own.files; }) std::ranges::for_each(own.files, check);
      },
      command);
}

}  // namespace scenetool
