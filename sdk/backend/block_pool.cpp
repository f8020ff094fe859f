#include "backend/block_pool.h"

#include <algorithm>

namespace msp {

void BlockPool::reserve(std::size_t count) {
  if (count <= free_.size()) return;
  const std::size_t ahead = std::clamp<std::size_t>(allocated_ / 2, kPagesPerTile, kMaxPagesPerBatch);
  const std::size_t more = std::min(std::max(count - free_.size(), ahead), capacity_ - allocated_);
  std::byte* chunk = backend_.allocate(tier_, more * block_bytes_);
  for (std::size_t index = 0; index < more; ++index) {
    free_.push_back(reinterpret_cast<Block>(chunk + index * block_bytes_));
  }
  allocated_ += more;
}

std::vector<Block> BlockPool::take(std::size_t count) {
  std::vector<Block> blocks(free_.end() - std::ptrdiff_t(count), free_.end());
  free_.resize(free_.size() - count);
  return blocks;
}

}  // namespace msp
