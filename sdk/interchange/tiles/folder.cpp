#include "interchange/tiles/folder.h"

#include "core/file.h"
#include "interchange/gltf/document.h"

namespace msp::tiles {
namespace {

namespace fs = std::filesystem;

// None unless there is a tileset, and it is one of ours.
std::optional<std::uint64_t> folder_number(const fs::path& tileset) {
  constexpr std::uint64_t kLargerThanOurs = 16 << 20;
  try {
    const auto file = open_file(tileset);
    if (file->size() > kLargerThanOurs) return {};
    const json::Value root = json::parse(file->read(0, file->size()));
    return json::count(gltf::child(gltf::child(root, "asset"), "extras"), TileFolder::kKey);
  } catch (const Error&) {
    return {};
  }
}

bool is_tile(const fs::path& file) {
  return (file.extension() == ".glb" || file.extension() == ".json") &&
         file.stem().native().find_first_not_of("0123456789-") == std::string::npos;
}

void remove_tiles(const fs::path& folder) {
  if (fs::is_symlink(folder)) return;
  for (const fs::path& file : entries_of(folder)) {
    if (is_tile(file)) fs::remove(file);
  }
  fs::remove(folder);
}

}  // namespace

TileFolder::TileFolder(const fs::path& tileset)
    : tileset_(tileset), earlier_(folder_number(tileset)), number_(earlier_.value_or(0) + 1) {
  for (std::error_code error; !fs::create_directory(path_of(number_), error); ++number_) {
    if (error && error != std::errc::file_exists)
      fail(Status::io, "{}: cannot make the folder: {}", path_of(number_).string(), error.message());
  }
  unwanted_ = number_;
}

TileFolder::~TileFolder() {
  if (unwanted_) tidy_up([&] { remove_tiles(path_of(*unwanted_)); });
}

fs::path TileFolder::path_of(std::uint64_t number) const {
  return tileset_.parent_path() / fmt::format("{}-{}", tileset_.stem().string(), number);
}

std::string TileFolder::write(const BranchId& id, const char* extension, std::string_view bytes) const {
  std::string name = fmt::format("{}-{}{}", id.level, id.first_tile, extension);
  write_file(path_of(number_) / name, bytes);
  return name;
}

}  // namespace msp::tiles
