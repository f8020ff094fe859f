// gzip and Zstandard, a piece at a time.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "interchange/byte_range.h"

namespace msp::spz {

// Damage fails as Status::corrupt.
class Decompressor {
 public:
  virtual ~Decompressor() = default;

  // Fills `bytes`, and says whether the stream held that many more. Its checksum is tested at its end.
  bool try_read(std::span<std::byte> bytes);
  void read(std::span<std::byte> bytes);
  void skip(std::uint64_t count);

 protected:
  explicit Decompressor(const ByteRange& range) : range_(range) {}
  // Takes from the start of `input` and fills from the start of `output`. True at the stream's end.
  virtual bool step(std::span<const std::byte>& input, std::span<std::byte>& output) = 0;

 private:
  ByteRange range_;  // What is yet to be fetched.
  std::vector<std::byte> fetched_;
  std::size_t used_ = 0;
  bool has_ended_ = false;
};

class GzipDecompressor final : public Decompressor {
 public:
  explicit GzipDecompressor(const ByteRange& range);
  // The copy goes on from the same place.
  GzipDecompressor(const GzipDecompressor& other);
  ~GzipDecompressor() override;

 private:
  bool step(std::span<const std::byte>& input, std::span<std::byte>& output) override;

  struct State;
  std::unique_ptr<State> state_;
};

std::unique_ptr<Decompressor> zstd_decompressor(const ByteRange& range);

using Sink = std::function<void(std::span<const std::byte> bytes)>;

// At the levels of the reference library.
class Compressor {
 public:
  virtual ~Compressor() = default;

  virtual void write(std::span<const std::byte> bytes, bool is_last) = 0;
};

std::unique_ptr<Compressor> gzip_compressor(Sink sink);
// The frame states its `length`, as some readers need.
std::unique_ptr<Compressor> zstd_compressor(std::uint64_t length, Sink sink);

}  // namespace msp::spz
