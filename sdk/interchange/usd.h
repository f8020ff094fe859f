// USD's text format, with one ParticleField3DGaussianSplat, which OpenUSD knows from version 26.03.
#pragma once

#include "interchange/options.h"

namespace msp {

void write_usd(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions& options,
               const Monitor& monitor);

}  // namespace msp
