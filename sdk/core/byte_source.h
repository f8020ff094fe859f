#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace msp {

// Bytes that are read by range, wherever they lie. Every method is thread-safe.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // What messages call it: a path or an address.
  const std::string& name() const { return name_; }
  std::uint64_t size() const { return size_; }
  std::uint64_t bytes_read() const { return bytes_read_; }

  // A range that runs past the end fails as Status::corrupt, before anything is allocated.
  std::vector<std::byte> read(std::uint64_t offset, std::uint64_t length) const;

 protected:
  ByteSource(std::string name, std::uint64_t size) : name_(std::move(name)), size_(size) {}

 private:
  // The range lies within size().
  virtual void fetch(std::uint64_t offset, std::span<std::byte> bytes) const = 0;

  std::string name_;
  std::uint64_t size_;
  mutable std::atomic<std::uint64_t> bytes_read_ = 0;
};

class MemorySource final : public ByteSource {
 public:
  // Keeps a copy of the bytes.
  MemorySource(std::string name, std::span<const std::byte> bytes);

 private:
  void fetch(std::uint64_t offset, std::span<std::byte> bytes) const override;

  std::vector<std::byte> bytes_;
};

}  // namespace msp
