#include "scene/splat_shelf.h"

#include <utility>

namespace msp {

SplatShelf::Block SplatShelf::reserve(std::size_t records) {
  if (free_slots_.empty()) return {slots_++, records};
  const Block block{free_slots_.back(), records};
  free_slots_.pop_back();
  return block;
}

void SplatShelf::write(const Block& block, std::span<const std::byte> records) const {
  file_.write_at(offset_of(block), records);
}

void SplatShelf::read(const Block& block, const std::function<void(Record)>& visit) const {
  std::vector<std::byte> bytes(block.records * record_bytes_);
  file_.read_at(offset_of(block), bytes);
  for (std::size_t at = 0; at < bytes.size(); at += record_bytes_) visit({&bytes[at], record_bytes_});
}

Vec3d SplatShelf::position(const Block& block, std::size_t record) const {
  Vec3d position;
  file_.read_at(offset_of(block) + record * record_bytes_ + offsetof(Splat, position),
                std::as_writable_bytes(std::span(&position, 1)));
  return position;
}

void Pile::add(Record record) {
  const std::size_t block_bytes = kBlockRecords * record.size();
  unwritten_.reserve(block_bytes);
  unwritten_.insert(unwritten_.end(), record.begin(), record.end());
  ++size_;
  if (unwritten_.size() == block_bytes) flush();
}

void Pile::flush() {
  if (unwritten_.empty()) return;
  blocks_.push_back(shelf_->reserve(unwritten_.size() / shelf_->record_bytes()));
  shelf_->write(blocks_.back(), std::exchange(unwritten_, {}));
}

std::vector<Vec3d> Pile::positions(std::span<const std::uint64_t> indices) {
  flush();
  std::vector<Vec3d> found;
  auto block = blocks_.begin();
  std::uint64_t first = 0;
  for (const std::uint64_t index : indices) {
    while (index >= first + block->records) first += block++->records;
    found.push_back(shelf_->position(*block, index - first));
  }
  return found;
}

void Pile::drain(const std::function<void(Record)>& visit) {
  flush();
  size_ = 0;
  for (const SplatShelf::Block& block : std::exchange(blocks_, {})) {
    shelf_->read(block, visit);
    shelf_->release(block);
  }
}

}  // namespace msp
