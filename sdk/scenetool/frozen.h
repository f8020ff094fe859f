// Drives, where there is no place for time.
#pragma once

#include <strings.h>

#include <filesystem>

#include "metrosplat/metrosplat.hpp"

namespace scenetool {

// The one format that can hold a drive.
inline bool is_mscene(const std::filesystem::path& file) {
  return strcasecmp(file.extension().c_str(), ".mscene") == 0;
}

inline bool is_drive(const metrosplat::Scene& scene) { return scene.info().frames > 0; }

// Any other scene stays as it is.
inline metrosplat::Scene frozen(const metrosplat::Scene& scene, double time) {
  msp_edit_options edits = MSP_EDIT_OPTIONS_INIT;
  edits.freeze = 1;
  edits.time = time;
  return {scene, edits};
}

// What the viewer is given, since it would draw a drive's street with no actors.
inline metrosplat::Scene at_first_frame(const metrosplat::Scene& scene) {
  return frozen(scene, scene.info().first_time);
}

}  // namespace scenetool
