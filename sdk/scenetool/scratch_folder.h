#pragma once

#include <filesystem>

namespace scenetool {

// A new folder that only its owner can read, and that is removed with all it holds.
class ScratchFolder {
 public:
  // In $TMPDIR, or else /var/tmp: /tmp is often held in memory.
  ScratchFolder();
  explicit ScratchFolder(const std::filesystem::path& parent);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace scenetool
