// Makes a drive stand still.
#pragma once

#include <memory>
#include <string_view>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

// A plain scene of a drive's street, and of the actors that are there at this time, in their places. It reads
// them once now, and all tiles on demand. Any other scene is returned as it is.
std::shared_ptr<const SceneSource> freeze(std::shared_ptr<const SceneSource> scene, double time,
                                          const Monitor& monitor);

// The same at the first frame, for a job that has no place for time. It warns of that, and `purpose` ends the
// sentence: "to merge it".
std::shared_ptr<const SceneSource> freeze_for(std::string_view purpose,
                                              std::shared_ptr<const SceneSource> scene,
                                              const Monitor& monitor);

}  // namespace msp
