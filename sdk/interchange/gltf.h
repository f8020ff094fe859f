// glTF 2.0 with KHR_gaussian_splatting, plain or compressed as SPZ.
#pragma once

#include "interchange/input.h"
#include "interchange/options.h"

namespace msp {

// Of either container: the first bytes tell which.
std::shared_ptr<const SceneSource> read_gltf(const Input& input, const OpenOptions& options,
                                             const Monitor& monitor);

// A name that ends in .gltf gets a .bin beside it, and any other is a GLB. With .spz before that ending, the
// splats are compressed.
void write_gltf(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions& options,
                const Monitor& monitor);

}  // namespace msp
