// ZIP archives in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/file.h"

struct zip;

namespace msp::sog {

// Not thread-safe.
class Archive {
 public:
  explicit Archive(std::vector<std::byte> bytes);

  // The folder, with its slash, of the first file of this name in any letter case. Empty for the root.
  std::string folder_of(const std::string& name) const;
  // Fails if it is missing, fails its checksum or is larger than `most` bytes.
  std::vector<std::byte> read(const std::string& name, std::uint64_t most) const;

 private:
  std::vector<std::byte> bytes_;
  std::unique_ptr<zip, void (*)(zip*)> zip_;
};

struct NamedBytes {
  std::string name;
  std::vector<std::byte> bytes;
};

// Stores the files as they are. PlayCanvas cannot read ZIP64, so 4 GiB or more fails.
void write_archive(std::span<const NamedBytes> files, OutputFile& output);

}  // namespace msp::sog
