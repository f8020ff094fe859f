#pragma once

#include <cstdint>
#include <filesystem>

namespace msp {

// What the process could still take without swapping or being killed: the least of what the machine has
// available and what each control group around the process has left. File cache counts as free.
// `root` is the folder that holds proc/ and sys/.
std::uint64_t available_host_bytes(const std::filesystem::path& root = "/");

}  // namespace msp
