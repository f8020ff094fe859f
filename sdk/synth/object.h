#pragma once

#include <cstdint>
#include <filesystem>

#include "core/monitor.h"
#include "math/lens.h"

namespace msp {

struct ObjectOptions {
  std::uint64_t seed = 0;
  std::uint32_t views = 64;
  ImageSize size{480, 360};
};

// Ray-traces a still life from all around, and writes it as a COLMAP capture with seed points. Up is -y.
// The same options give the same files. The folder must be absent, empty or an earlier synthetic capture,
// which is replaced once the new one is whole.
void synthesise_object(const std::filesystem::path& folder, const ObjectOptions& options,
                       const Monitor& monitor);

}  // namespace msp
