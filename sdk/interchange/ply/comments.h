// The header comments that say how splats are meant to be drawn.
#pragma once

#include <span>
#include <string>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp::ply {

// Whole lines, for whatever differs from the defaults.
std::string format_comments(const Appearance& appearance);

// Changes what the comments speak of. `name` is the file's, for the log.
void apply_comments(std::span<const std::string> comments, const std::string& name, const Monitor& monitor,
                    Appearance& appearance);

}  // namespace msp::ply
