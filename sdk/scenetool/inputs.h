// Keeps a command from writing over what it was given, where the user can hardly have meant that.
#pragma once

#include <filesystem>

#include "commands.h"

namespace scenetool {

// Throws MSP_ERROR_ARGUMENT if both lead to one file. `option` is the one that chose the output.
void check_not_replaced(const std::filesystem::path& input, const std::filesystem::path& output,
                        const char* option);
// For each file that the command names, as input or as output.
void check_trace_replaces_none(const Command& command, const std::filesystem::path& trace);

}  // namespace scenetool
