#pragma once

#include <span>
#include <vector>

#include "backend/backend.h"

namespace msp {

// One tier's blocks. It takes memory from the back end in chunks as it needs it, and never moves a block.
class BlockPool {
 public:
  BlockPool(Backend& backend, Tier tier, std::size_t block_bytes, std::size_t capacity)
      : backend_(backend), tier_(tier), block_bytes_(block_bytes), capacity_(capacity) {}

  std::size_t capacity() const { return capacity_; }
  std::size_t available() const { return capacity_ - allocated_ + free_.size(); }

  // Makes sure that taking this many, which must be available, cannot fail.
  void reserve(std::size_t count);
  // Of those reserved.
  std::vector<Block> take(std::size_t count);
  void give(std::span<const Block> blocks) { free_.insert(free_.end(), blocks.begin(), blocks.end()); }

 private:
  Backend& backend_;
  Tier tier_;
  std::size_t block_bytes_, capacity_, allocated_ = 0;
  std::vector<Block> free_;
};

}  // namespace msp
