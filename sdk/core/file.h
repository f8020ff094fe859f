// Reading files, and replacing them atomically. Failures are Status::io, and name the file and the cause.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/byte_source.h"

namespace msp {

// The source keeps giving the same bytes if an OutputFile replaces the file meanwhile.
std::shared_ptr<const ByteSource> open_file(const std::filesystem::path& path);

// With its dot, in lower case: ".ply".
std::string lower_case_extension(const std::filesystem::path& path);

// Sorted. Nothing if it is not a folder that can be listed, and then `error` says why.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder, std::error_code& error);
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

// For a destructor that removes files. Even the calls that take an error code throw if memory runs out.
template <class Removal>
void tidy_up(const Removal& remove) noexcept {
  try {
    remove();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a leftover does no harm.
  }
}

// Writes to a temporary file beside `path`, which takes its place on commit(). Until then `path` is left as
// it was, and destroying the object leaves nothing behind. A replaced file keeps its permissions, and a
// symbolic link keeps pointing to the new content. The folder must exist. What a killed process has left
// is removed by the next OutputFile for the same path.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  // Appends. There is no buffer, so write in large pieces.
  void write(std::span<const std::byte> bytes) { write_at(size_, bytes); }
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);
  std::uint64_t size() const { return size_; }
  std::string name() const { return path_.string(); }

  // When this returns, the new content is on the disk under its name.
  void commit();

 private:
  std::filesystem::path path_, target_, temporary_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0, flushed_ = 0;
};

// A whole file at once, through an OutputFile.
void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes);
inline void write_file(const std::filesystem::path& path, std::string_view text) {
  write_file(path, std::as_bytes(std::span(text)));
}

// Room on a disk, which has no name and so is given back however the process ends. Thread-safe.
class ScratchFile {
 public:
  // An empty `folder` means $TMPDIR, or else /var/tmp: /tmp is often held in memory.
  explicit ScratchFile(const std::filesystem::path& folder);
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void read_at(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  std::string name_;  // For messages.
  int descriptor_ = -1;
};

}  // namespace msp
