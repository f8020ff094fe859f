#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "scene/source.h"

namespace msp::tiles {

// The folder for the tiles of NAME.json, which is NAME-1, or a later number. Each save takes a new one, so
// the earlier tileset stays whole until it is replaced, and no cache can mix the two.
class TileFolder {
 public:
  // The key under asset.extras by which a tileset gives the number.
  static constexpr const char* kKey = "metrosplatFolder";

  explicit TileFolder(const std::filesystem::path& tileset);
  // Removes the earlier tileset's folder after keep(), and otherwise this one. Files that are not named as
  // tiles are left, with their folder.
  ~TileFolder();
  TileFolder(const TileFolder&) = delete;
  TileFolder& operator=(const TileFolder&) = delete;

  std::uint64_t number() const { return number_; }
  std::string name() const { return path_of(number_).filename(); }
  // Adds a file, and returns its name. `extension` is ".glb" or ".json". Thread-safe.
  std::string write(const BranchId& id, const char* extension, std::string_view bytes) const;
  void keep() { unwanted_ = earlier_; }

 private:
  std::filesystem::path path_of(std::uint64_t number) const;

  std::filesystem::path tileset_;
  std::optional<std::uint64_t> earlier_, unwanted_;
  std::uint64_t number_;
};

}  // namespace msp::tiles
