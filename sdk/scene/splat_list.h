#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "math/regrowth.h"
#include "scene/page.h"

namespace msp {

// A record is a Splat without the SH coefficients that are not in use.
using Record = std::span<const std::byte>;

constexpr std::size_t record_bytes(int sh_degree) {
  return offsetof(Splat, sh) + sizeof(Vec3f) * sh_coefficients(sh_degree) + sizeof(Splat::echo);
}

// Closes the gap, which leaves `splat` fit only to hold the record.
inline Record pack_record(Splat& splat, std::size_t bytes) {
  const std::span record = std::as_writable_bytes(std::span(&splat, 1)).first(bytes);
  std::memmove(record.last(sizeof splat.echo).data(), &splat.echo, sizeof splat.echo);
  return record;
}

inline Placement placement_of(Record record) {
  Vec3d position;
  Vec3f log_scale;
  std::memcpy(&position, &record[offsetof(Splat, position)], sizeof position);
  std::memcpy(&log_scale, &record[offsetof(Splat, log_scale)], sizeof log_scale);
  return {position, max_element(log_scale)};
}

// Records are allocated, written and read this many at a time.
inline constexpr std::size_t kBlockRecords = 1024;

// Records in memory. It grows a block at a time, so it never holds two copies.
class SplatList {
 public:
  explicit SplatList(std::size_t record_bytes) : record_bytes_(record_bytes) {}

  std::size_t size() const { return size_; }

  void push_back(Record record) {
    if (size_++ % kBlockRecords == 0) blocks_.emplace_back().reserve(kBlockRecords * record_bytes_);
    blocks_.back().insert(blocks_.back().end(), record.begin(), record.end());
  }

  Record operator[](std::size_t index) const {
    return Record(blocks_[index / kBlockRecords])
        .subspan(index % kBlockRecords * record_bytes_, record_bytes_);
  }

  Splat splat(std::size_t index) const {
    Splat splat;
    const Record record = (*this)[index];
    std::memcpy(static_cast<void*>(&splat), record.data(), record.size() - sizeof splat.echo);
    std::memcpy(&splat.echo, record.last(sizeof splat.echo).data(), sizeof splat.echo);
    return splat;
  }

 private:
  std::size_t record_bytes_, size_ = 0;
  std::vector<std::vector<std::byte>> blocks_;
};

}  // namespace msp
