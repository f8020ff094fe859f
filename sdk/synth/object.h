#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "core/monitor.h"
#include "math/camera.h"
#include "synth/random.h"

namespace msp {

struct ObjectOptions {
  std::uint64_t seed = 0;
  std::uint32_t views = 64;
  ImageSize size{480, 360};
};

// A golden-angle spiral, so that the views cover the dome evenly, as does every Nth of them.
std::vector<Camera> cameras_around(const ObjectOptions& options, synth::Random& random);

// Ray-traces a still life from all around, and writes it as a COLMAP capture with seed points. Up is -y.
// The same options give the same files. The folder must be absent, empty or an earlier synthetic capture,
// which is replaced once the new one is whole.
void synthesise_object(const std::filesystem::path& folder, const ObjectOptions& options,
                       const Monitor& monitor);

}  // namespace msp
