#include "core/byte_source.h"

#include <algorithm>

#include "core/error.h"

namespace msp {

std::vector<std::byte> ByteSource::read(std::uint64_t offset, std::uint64_t length) const {
  if (offset > size_ || length > size_ - offset) {
    fail(Status::corrupt, "{}: truncated: it has {} bytes, but {} are needed at offset {}", name_, size_,
         length, offset);
  }
  std::vector<std::byte> bytes(length);
  fetch(offset, bytes);
  bytes_read_ += length;
  return bytes;
}

MemorySource::MemorySource(std::string name, std::span<const std::byte> bytes)
    : ByteSource(std::move(name), bytes.size()), bytes_(bytes.begin(), bytes.end()) {}

void MemorySource::fetch(std::uint64_t offset, std::span<std::byte> bytes) const {
  std::ranges::copy(std::span(bytes_).subspan(offset, bytes.size()), bytes.begin());
}

}  // namespace msp
