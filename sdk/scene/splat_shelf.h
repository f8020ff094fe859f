// Records of splats in scratch space.
#pragma once

#include <cstdint>
#include <functional>

#include "core/file.h"
#include "scene/splat_list.h"

namespace msp {

// A scratch file of slots for one block each. Slots are used again, so sorting takes little more room than
// one copy of the splats.
class SplatShelf {
 public:
  struct Block {
    std::uint64_t slot = 0;
    std::size_t records = 0;
  };

  SplatShelf(const std::filesystem::path& folder, std::size_t record_bytes)
      : file_(folder), record_bytes_(record_bytes) {}

  std::size_t record_bytes() const { return record_bytes_; }

  Block reserve(std::size_t records);
  void release(const Block& block) { free_slots_.push_back(block.slot); }

  // These three are thread-safe.
  void write(const Block& block, std::span<const std::byte> records) const;
  void read(const Block& block, const std::function<void(Record)>& visit) const;
  Vec3d position(const Block& block, std::size_t record) const;

 private:
  std::uint64_t offset_of(const Block& block) const { return block.slot * kBlockRecords * record_bytes_; }

  ScratchFile file_;
  std::size_t record_bytes_;
  std::uint64_t slots_ = 0;
  std::vector<std::uint64_t> free_slots_;
};

// Records on a shelf, in the order in which they were added.
class Pile {
 public:
  explicit Pile(SplatShelf& shelf) : shelf_(&shelf) {}

  std::uint64_t size() const { return size_; }
  void add(Record record);
  // Gives back the memory of the block that is being filled.
  void flush();
  // `indices` are in rising order.
  std::vector<Vec3d> positions(std::span<const std::uint64_t> indices);
  // Visits each record, and leaves the pile empty.
  void drain(const std::function<void(Record)>& visit);

 private:
  SplatShelf* shelf_;
  std::vector<SplatShelf::Block> blocks_;
  std::vector<std::byte> unwritten_;
  std::uint64_t size_ = 0;
};

}  // namespace msp
