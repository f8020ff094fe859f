#pragma once

#include "core/file.h"
#include "interchange/half_turn.h"
#include "interchange/spz/packing.h"
#include "scene/builder.h"

namespace msp::spz {

// The newest that glTF's extension allows, since it asks for gzip.
inline constexpr int kEmbeddedVersion = 3;

// A whole SPZ, of a few splats that are to lie within another file. Their axes are kept.
std::vector<std::byte> encode(std::span<const Splat> splats, const Appearance& appearance, Losses& losses);

struct Plan {
  int version = kEmbeddedVersion;
  Vec3d origin;  // Taken from positions, before the turn.
  HalfTurn turn;
};

// Adds a whole SPZ to the end of the file. Returns the box around the centres, in its axes.
Box append(const SceneSource& scene, const Plan& plan, OutputFile& file, const Workspace& workspace,
           const Monitor& monitor);

}  // namespace msp::spz
