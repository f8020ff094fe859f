#include "backend/spill_file.h"

namespace msp {

SpillFile::Place SpillFile::take() {
  if (!file_) file_ = std::make_unique<ScratchFile>(folder_);
  if (free_.empty()) return end_++;
  const Place place = free_.back();
  free_.pop_back();
  return place;
}

void SpillFile::write(Place place, std::size_t page, const PackedSplats& from) const {
  file_->write_at(offset(place, page), {reinterpret_cast<const std::byte*>(&from), block_bytes_});
}

void SpillFile::read(Place place, std::size_t page, PackedSplats& to) const {
  file_->read_at(offset(place, page), {reinterpret_cast<std::byte*>(&to), block_bytes_});
}

}  // namespace msp
