// The JSON of the files that we write: one node, with one primitive in one buffer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "math/vector.h"

namespace msp::gltf {

// A plain file has an array for each, one after another.
struct Attribute {
  std::string name;
  int components = 0;
  bool is_bytes = false;  // Otherwise floats.

  std::uint64_t width() const { return components * (is_bytes ? 1 : sizeof(float)); }
};

// The position, the colour for viewers of points, the rotation and the scale. Then, unless it is compressed,
// the opacity and the SH of degree 0; and then the higher SH.
std::vector<Attribute> list_attributes(int sh_degree, bool is_compressed);

struct Description {
  std::uint64_t count = 0;
  int sh_degree = 0;
  bool is_compressed = false;
  Box centres;  // As stored.
  std::uint64_t buffer_length = 0;
  std::string buffer_uri;             // Empty in a GLB.
  std::optional<Vec3d> translation;   // Of the node.
  std::vector<std::string> comments;  // As in a PLY.

  std::string json() const;
  // All of a GLB that comes before its buffer, padded to `length` if that is given. Fails as
  // Status::unsupported if the buffer is too long for a GLB.
  std::string glb_head(std::optional<std::uint64_t> length = {}) const;
  // What follows the buffer.
  std::string glb_tail() const;
};

}  // namespace msp::gltf
