#pragma once

#include <algorithm>

#include "core/byte_source.h"
#include "core/error.h"

namespace msp {

// Some bytes of a source, which outlives whatever reads them.
struct ByteRange {
  const ByteSource* source = nullptr;
  std::uint64_t offset = 0, length = 0;

  // Fails as Status::corrupt unless it lies within this one.
  ByteRange part(std::uint64_t from, std::uint64_t count) const {
    if (from > length || count > length - from)
      fail(Status::corrupt, "it is cut short: {} bytes at {} lie past the end, at {}", count, from, length);
    return {source, offset + from, count};
  }

  std::vector<std::byte> read() const { return source->read(offset, length); }

  template <class T>
  T read_at(std::uint64_t from) const {
    T value;
    std::ranges::copy(part(from, sizeof value).read(), reinterpret_cast<std::byte*>(&value));
    return value;
  }
};

}  // namespace msp
