// Where a capture's files lie.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "capture/colmap.h"

namespace msp {

// False only if nothing is there. A path that cannot be examined counts, so that reading it says why.
bool is_present(const std::filesystem::path& path);

// The model that the path names or holds; several if they are numbered. Fails if there is none.
std::vector<ColmapModel> find_colmap_models(const std::filesystem::path& path);

// The folder near the model that holds these photos, or some of them. Fails if there is none.
std::filesystem::path find_photo_folder(const ColmapModel& model, std::span<const Photo> photos);

}  // namespace msp
