#include "capture/masks.h"

#include <vector>

#include "capture/layout.h"

namespace msp {

namespace fs = std::filesystem;

void find_masks(std::span<Photo> photos, const fs::path& folder) {
  const bool is_beside = folder.filename().native().starts_with("images");
  const fs::path masks = (is_beside ? folder.parent_path() : folder) / "masks";
  const bool has_folder = is_present(masks);
  for (Photo& photo : photos) {
    const fs::path stem = fs::path(photo.name).replace_extension();
    std::vector<fs::path> places{fs::path(folder / stem).concat("_mask")};
    if (has_folder) {
      places.insert(places.begin(), {fs::path(masks / photo.name).concat(".png"), masks / stem,
                                     fs::path(masks / stem).concat("_mask")});
    }
    for (const fs::path& place : places) {
      if (photo.mask.empty()) photo.mask = find_photo(place).value_or(fs::path());
    }
  }
}

}  // namespace msp
