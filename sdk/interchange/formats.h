// Splat files of every supported format. The extension, in any letter case, chooses the format.
#pragma once

#include <filesystem>
#include <memory>

#include "core/monitor.h"
#include "scene/source.h"
#include "scene/verify.h"

namespace msp {

// Whether the extension is that of a splat file. The file is not touched.
bool is_scene_path(const std::filesystem::path& path);

// Of a .mscene this reads only the header and root index; other formats are loaded whole. The monitor is not
// kept.
std::shared_ptr<const SceneSource> open_scene(const std::filesystem::path& path, const Monitor& monitor);

// Replaces the file atomically; it may be the one that `scene` was opened from. With the optimiser the file
// is a checkpoint, which must be a .mscene, of a scene that has optimiser rows.
void save_scene(const SceneSource& scene, const std::filesystem::path& path, WithOptimiser with_optimiser,
                const Monitor& monitor);

// Fails as save_scene() would for a wrong extension or a place that cannot be written to. Changes nothing.
void check_can_save(const std::filesystem::path& path, WithOptimiser with_optimiser);

// Reads the whole file. Damage goes into the report, even if it stops the file from opening; a file that is
// missing or of an unsupported kind fails as in open_scene().
VerifyReport verify_scene(const std::filesystem::path& path, const Monitor& monitor);

}  // namespace msp
