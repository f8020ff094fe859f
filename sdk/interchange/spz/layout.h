// An SPZ file is a header and six arrays. Up to version 3 they share one gzip stream; in version 4 the header
// is plain, and each array is a Zstandard stream.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "math/layout.h"

namespace msp::spz {

inline constexpr std::uint32_t kMagic = 0x5053474e;  // "NGSP"
inline constexpr std::uint32_t kZstdVersion = 4;
inline constexpr std::uint8_t kAntialiased = 1, kHasExtensions = 2;

enum Array : std::uint8_t { kPositions, kOpacities, kColours, kScales, kRotations, kHigherSh, kArrayCount };

// For a run of splats.
using Arrays = std::array<std::vector<std::uint8_t>, kArrayCount>;

struct Header {
  std::uint32_t magic = kMagic;
  std::uint32_t version = 3;
  std::uint32_t count = 0;
  std::uint8_t sh_degree = 0;
  std::uint8_t fraction_bits = 0;  // Of a position's 24.
  std::uint8_t flags = 0;
  std::uint8_t streams = 0;  // In version 4: one for each array that is not empty.

  // Bytes for each splat.
  std::uint64_t width(int array) const {
    const std::array<int, kArrayCount> widths{
        version == 1 ? 6 : 9, 1, 3, 3, version < 3 ? 3 : 4, 3 * (sh_coefficients(sh_degree) - 1)};
    return widths[array];
  }
  std::uint64_t length(int array) const { return count * width(array); }
  std::uint8_t filled_arrays() const { return count == 0 ? 0 : kArrayCount - int(sh_degree == 0); }
};
static_assert(sizeof(Header) == 16);

// Extensions follow it, and then come the table and the streams.
struct ZstdHeader {
  Header common;
  std::uint32_t table_offset = 0;
  std::array<std::uint32_t, 3> reserved{};
};
static_assert(sizeof(ZstdHeader) == 32);

struct TableRow {
  std::uint64_t stored_length = 0, length = 0;
};

struct ExtensionHeader {
  std::uint32_t type = 0, length = 0;
};

}  // namespace msp::spz
