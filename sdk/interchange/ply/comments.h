// The header comments that say where splats lie, and how they are meant to be drawn.
#pragma once

#include <span>
#include <string>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp::ply {

struct Remarks {
  Appearance appearance;
  Vec3d origin;  // What to add to the file's positions, to have them in the scene's frame.
  std::optional<Georeference> georeference;
};

// For whatever differs from the defaults: the comments' words, or whole lines of a header.
std::vector<std::string> list_comments(const Remarks& remarks);
std::string format_comments(const Remarks& remarks);

// Changes what the comments speak of. `name` is the file's, for the log.
void apply_comments(std::span<const std::string> comments, const std::string& name, const Monitor& monitor,
                    Remarks& remarks);

}  // namespace msp::ply
