// Runs other programs, without a shell.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace msp {

// Looks in the absolute folders of $PATH.
std::optional<std::filesystem::path> find_program(std::string_view name);

// Gives `listen` the program's output and errors as they come, and an empty piece many times a second while
// it is silent. If `listen` throws, the program is killed, with all that it has started. Returns how it
// failed, such as "exited with status 1", or nothing if it did not.
std::string run_program(const std::filesystem::path& program, std::vector<std::string> arguments,
                        const std::function<void(std::string_view piece)>& listen);

}  // namespace msp
