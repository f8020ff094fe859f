// PlayCanvas's SOG: a meta.json and lossless WebP images with a pixel for each splat.
#pragma once

#include "interchange/input.h"
#include "interchange/options.h"

namespace msp {

// The files lie in a ZIP archive.
std::shared_ptr<const SceneSource> read_sog(const Input& input, const OpenOptions& options,
                                            const Monitor& monitor);
void write_sog(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions& options,
               const Monitor& monitor);

// The file named is the meta.json, and the images lie beside it.
std::shared_ptr<const SceneSource> read_unbundled_sog(const Input& input, const OpenOptions& options,
                                                      const Monitor& monitor);
void write_unbundled_sog(const SceneSource& scene, const std::filesystem::path& path,
                         const SaveOptions& options, const Monitor& monitor);

}  // namespace msp
