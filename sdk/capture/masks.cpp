#include "capture/masks.h"

#include <algorithm>

#include "capture/layout.h"

namespace msp {

namespace fs = std::filesystem;

void find_masks(std::span<Photo> photos, const fs::path& folder, const Monitor& monitor) {
  const auto is_for_photos = [](const fs::path& name) { return name.native().starts_with("images"); };
  const fs::path masks = (is_for_photos(folder.filename()) ? folder.parent_path() : folder) / "masks";
  const bool has_folder = is_present(masks);
  for (Photo& photo : photos) {
    const auto look_at = [&](fs::path place, const char* ending) {
      if (photo.mask.empty()) photo.mask = find_photo(place.concat(ending)).value_or(fs::path());
    };
    const auto look_in_folder = [&](const fs::path& name) {
      look_at(masks / name, ".png");
      for (const char* ending : {"", "_mask"}) look_at((masks / name).replace_extension(), ending);
    };
    const fs::path name = photo.name;
    if (has_folder) look_in_folder(name);
    // The names of transforms.json begin with the photos' folder.
    if (has_folder && name.has_parent_path() && is_for_photos(name))
      look_in_folder(name.lexically_relative(*name.begin()));
    look_at((folder / name).replace_extension(), "_mask");
    if (!photo.mask.empty()) continue;
    look_at((folder / name).parent_path() / ("dynamic_mask_" + name.stem().string()), ".png");
    photo.mask_is_inverted = !photo.mask.empty();
  }
  if (has_folder && !photos.empty() &&
      std::ranges::all_of(photos, [](const Photo& photo) { return photo.mask.empty(); })) {
    monitor.warn(fmt::format("{}: it has no mask that is named after a photo, such as {}.png", masks.string(),
                             fs::path(photos.front().name).filename().string()));
  }
}

}  // namespace msp
