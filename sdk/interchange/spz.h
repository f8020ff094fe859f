// Niantic's SPZ files, versions 1 to 4.
#pragma once

#include "interchange/input.h"
#include "interchange/options.h"

namespace msp {

std::shared_ptr<const SceneSource> read_spz(const Input& input, const OpenOptions& options,
                                            const Monitor& monitor);

void write_spz(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions& options,
               const Monitor& monitor);

}  // namespace msp
