// Cropping, thinning and moving scenes of any size.
#pragma once

#include "scene/builder.h"
#include "scene/transform.h"

namespace msp {

// They are made in this order.
struct Edits {
  // To freeze a drive at. Without it, a crop, a count or a transform freezes one at its first frame.
  std::optional<double> time;
  std::optional<Box> crop;  // Keeps the splats whose centres lie in it or on it. Sides may be infinite.
  std::optional<std::uint64_t> max_splats;
  std::optional<Transform> transform;
  std::optional<int> sh_degree;  // The highest to keep.
};

// Fails as Status::argument if they make no sense for any scene.
void check_edits(const Edits& edits);

// The result has no optimiser rows or levels of detail, and may read `scene` on demand. If the edits ask for
// no change, it is `scene` itself.
std::shared_ptr<const SceneSource> edit_scene(std::shared_ptr<const SceneSource> scene, const Edits& edits,
                                              const Workspace& workspace, const Monitor& monitor);

}  // namespace msp
