#pragma once

#include "core/monitor.h"
#include "interchange/sog/meta.h"
#include "interchange/sog/picture.h"
#include "scene/source.h"

namespace msp::sog {

struct Encoded {
  Meta meta;                      // Without the files' names.
  std::vector<Picture> pictures;  // By Layer.
};

// Reads the scene twice: to choose codebooks and the palette from a sample, and to apply them. `name` is the
// file's, for messages.
Encoded encode(const SceneSource& scene, const std::string& name, const Monitor& monitor);

}  // namespace msp::sog
