#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "core/byte_source.h"

namespace msp {

// The file that a reader is given, and the way to the files that it names.
struct Input {
  std::shared_ptr<const ByteSource> bytes;
  std::optional<std::filesystem::path> folder;  // Set if it was opened by its path.

  // Fails if `name` leads out of the folder, or there is no folder.
  std::shared_ptr<const ByteSource> open_beside(const std::string& name) const;
};

}  // namespace msp
