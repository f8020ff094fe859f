#pragma once

#include <filesystem>
#include <optional>

#include "backend/device.h"
#include "core/monitor.h"
#include "map/geotiff.h"
#include "scene/source.h"

namespace msp {

struct OrthoRequest {
  std::filesystem::path colour, heights;  // An empty one is not written.
  double pixel = 1;                       // Metres, or the units of a scene with no georeference.
  std::optional<Box> bounds;              // On the map; z does not count. By default, those of the subject.
};

// Draws a scene from straight above into GeoTIFF files, a sheet at a time. Neither is replaced until both are
// complete.
Raster write_orthophoto(const Device& device, const SceneSource& scene, const OrthoRequest& request,
                        const Monitor& monitor);

}  // namespace msp
