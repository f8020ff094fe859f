#pragma once

#include <optional>

#include "interchange/intake.h"
#include "interchange/spz/compression.h"
#include "interchange/spz/layout.h"

namespace msp::spz {

// Of the SPZ in `range`. Its count of splats is one that so many bytes could hold.
Header read_header(const ByteRange& range);

// An SPZ, alone or within another file, whose arrays are decompressed side by side.
class Stream {
 public:
  Stream(const ByteRange& range, const Monitor& monitor);

  const Header& header() const { return header_; }
  // The number that Adobe's extension gives the file's axes, if it has that.
  std::optional<std::uint32_t> stated_axes() const { return stated_axes_; }
  // In Niantic's extension, which is not read.
  bool has_georeference() const { return has_georeference_; }

  // `place` takes splats from the file's axes to the scene's, on several threads.
  void feed(Intake& intake, const std::function<void(std::span<Splat>)>& place) &&;

 private:
  void open_gzip(const ByteRange& range, const Monitor& monitor);
  void open_zstd(const ByteRange& range);

  Header header_;
  std::optional<std::uint32_t> stated_axes_;
  bool has_georeference_ = false;
  std::array<std::unique_ptr<Decompressor>, kArrayCount> arrays_;  // Null for one that is empty.
};

}  // namespace msp::spz
