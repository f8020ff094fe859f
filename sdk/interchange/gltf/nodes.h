#pragma once

#include "interchange/gltf/document.h"
#include "scene/transform.h"

namespace msp::gltf {

// A mesh, where a node puts it.
struct Instance {
  std::uint64_t node = 0, mesh = 0;
  Transform to_world;  // It may be uneven.
};

// Those of the default scene, or else of the first.
std::vector<Instance> find_instances(const Document& document);

}  // namespace msp::gltf
