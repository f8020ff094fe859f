#pragma once

#include <deque>
#include <functional>

#include "backend/block_pool.h"
#include "backend/page_table.h"
#include "backend/spill_file.h"

namespace msp {

// Keeps each region in exactly one of the device, the host and the disk, and moves it. There are no clean
// copies: a training step changes every region that it loads. Whatever fails, no region is lost.
class Tiers {
 public:
  // Picks regions of a tier that have this many pages between them, or all that it may if that is fewer.
  using Evictor =
      std::function<std::vector<RegionId>(std::span<const RegionId> candidates, std::size_t pages)>;

  Tiers(Backend& backend, const Capacity& capacity, const std::filesystem::path& spill_folder,
        Evictor evictor);

  Tier tier(RegionId region) const { return homes_[region].tier; }
  std::size_t pages(RegionId region) const { return homes_[region].pages; }
  std::size_t count_pages(std::span<const RegionId> regions) const;
  // None if it is on the disk.
  std::span<const Block> blocks(RegionId region) const { return homes_[region].blocks; }
  std::span<const RegionId> regions(Tier tier) const { return members_[std::size_t(tier)]; }
  std::size_t device_pages() const { return device_.capacity(); }
  std::size_t free_device_pages() const { return device_.available(); }
  // The most pages that a batch may have. The host has room for three times as many.
  std::size_t batch_pages() const { return std::min(kMaxPagesPerBatch, host_.capacity() / 3); }
  // Calls use(batch, index of its first region) for runs of the regions.
  void in_batches(std::span<const RegionId> regions,
                  const std::function<void(std::span<const RegionId>, std::size_t)>& use) const;

  // These take a batch that no pass in flight uses, and may return before it has arrived.
  void to_host(std::span<const RegionId> batch);
  // There must be room.
  void to_device(std::span<const RegionId> batch);
  // As to_host(), but waits, so that the host can use the batch's blocks.
  void open_on_host(std::span<const RegionId> batch);
  // Reads back those on the disk, leaves the rest where they lie, and waits until all have arrived.
  void open_in_memory(std::span<const RegionId> batch);
  void await_moves();

  // Blocks to fill, which no move is using. On the host they are found without spilling the batch; on the
  // device there must be room. Each goes to assign() or back to discard().
  std::vector<Block> new_blocks(Tier tier, std::size_t count, std::span<const RegionId> batch);
  void discard(Tier tier, std::span<const Block> blocks) { pool(tier).give(blocks); }
  // Gives them to a region that is open, or to the next new one, in place of its own.
  void assign(RegionId region, Tier tier, std::span<const Block> blocks);

  // Frees the pages of a region that no pass in flight uses.
  void clear(RegionId region);

  // Copies a page from any tier, unless it is on the host. Thread-safe while nothing moves.
  const PackedSplats& read(RegionId region, std::size_t page, PackedState& buffer) const;
  // Fills in the bytes that each tier holds and that have moved.
  void measure(Traffic& traffic) const;

 private:
  struct Home {
    Tier tier = Tier::host;
    std::size_t pages = 0;
    std::size_t member = 0;  // Its index in members_.
    std::vector<Block> blocks;
    SpillFile::Place place = 0;
    std::uint64_t moves = 0;  // How many must have finished for it to have arrived.
  };

  // Host blocks that a move to the device still reads.
  struct Departed {
    std::uint64_t moves = 0;
    std::vector<Block> blocks;
  };

  std::vector<RegionId> those_in(Tier tier, std::span<const RegionId> regions) const;
  void await(std::span<const RegionId> batch);
  void enter(RegionId region, Tier tier);
  void leave(RegionId region);
  void move(std::span<const RegionId> regions, Tier to);
  void reserve_host(std::size_t pages, std::span<const RegionId> batch);
  void reclaim_departed();
  void spill(std::span<const RegionId> regions);
  void read_back(std::span<const RegionId> regions);

  BlockPool& pool(Tier tier) { return tier == Tier::device ? device_ : host_; }

  Backend& backend_;
  std::size_t page_bytes_;
  BlockPool device_, host_;
  SpillFile disk_;
  Evictor evictor_;

  std::vector<Home> homes_;
  std::array<std::vector<RegionId>, 3> members_;
  std::array<std::uint64_t, 3> tier_pages_{};
  std::uint64_t moves_ = 0;
  std::deque<Departed> departed_;
  std::vector<PageCopy> copies_;  // Kept for its memory.
  Traffic moved_;
};

}  // namespace msp
