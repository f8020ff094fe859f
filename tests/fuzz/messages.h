// What a server or a launcher tells us, rather than a file. Each throws if it is neither used nor refused.
#pragma once

#include "fuzz/uses.h"

namespace msp::fuzz {

// The changed file holds a server's replies, with a form feed between them. A ~ stands for 4 KiB of body.
void use_replies(const Trial& trial);
// The changed file holds a NAME=value on each line.
void use_variables(const Trial& trial);

// Whether the file's replies serve two ranges, or its variables make this process a rank.
bool serves_ranges(const std::filesystem::path& replies);
bool launches_rank(const std::filesystem::path& variables);

}  // namespace msp::fuzz
