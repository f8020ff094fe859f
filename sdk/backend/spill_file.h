#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "core/file.h"
#include "scene/page.h"

namespace msp {

// The disk tier: a place of kPagesPerTile pages for each region that is there. The unused part of a place is
// a hole. The file is made when it is first needed.
class SpillFile {
 public:
  using Place = std::uint64_t;

  SpillFile(std::filesystem::path folder, std::size_t block_bytes)
      : folder_(std::move(folder)), block_bytes_(block_bytes) {}

  Place take();
  void give(Place place) { free_.push_back(place); }

  // Thread-safe.
  void write(Place place, std::size_t page, const PackedSplats& from) const;
  void read(Place place, std::size_t page, PackedSplats& to) const;

 private:
  std::uint64_t offset(Place place, std::size_t page) const {
    return (place * kPagesPerTile + page) * block_bytes_;
  }

  std::filesystem::path folder_;
  std::size_t block_bytes_;
  std::unique_ptr<ScratchFile> file_;
  Place end_ = 0;
  std::vector<Place> free_;
};

}  // namespace msp
