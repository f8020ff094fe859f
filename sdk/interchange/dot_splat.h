// The .splat format: 32 bytes a splat, with no header and no SH.
#pragma once

#include "interchange/input.h"
#include "interchange/options.h"

namespace msp {

std::shared_ptr<const SceneSource> read_dot_splat(const Input& input, const OpenOptions& options,
                                                  const Monitor& monitor);

void write_dot_splat(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions& options,
                     const Monitor& monitor);

}  // namespace msp
