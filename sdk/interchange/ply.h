// The PLY files of 3D Gaussian splatting. docs/formats.md lists the dialects.
#pragma once

#include "interchange/input.h"
#include "interchange/options.h"

namespace msp {

// Plain or compressed, as its header says.
std::shared_ptr<const SceneSource> read_ply(const Input& input, const OpenOptions& options,
                                            const Monitor& monitor);

void write_ply(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions& options,
               const Monitor& monitor);
void write_compressed_ply(const SceneSource& scene, const std::filesystem::path& path,
                          const SaveOptions& options, const Monitor& monitor);

}  // namespace msp
