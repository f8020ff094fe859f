#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/backend.h"
#include "scene/bounds_tree.h"

namespace msp {

// A page to be made from the splats of the present ones.
struct NewPage {
  PageRecord record;
  // For each lane below record.count. Here `page` is an index into PageCache::records().
  std::array<SplatOrigin, kPageSize> origins;
};

// Knows which slot of a back end holds each page of a scene, and which pages a camera can see.
class PageCache {
 public:
  // Loads every page, with its optimiser rows if asked.
  PageCache(Backend& backend, const SceneSource& scene, WithOptimiser with_optimiser, const Monitor& monitor);

  std::span<const PageRecord> records() const { return records_; }
  std::uint64_t splat_count() const { return splat_count_; }
  // Bytes of pages sent to the back end so far.
  std::uint64_t paged_in_bytes() const { return paged_in_bytes_; }

  // Fills `view`, reusing its memory.
  void look(const Camera& camera, const Appearance& appearance, View& view) const;

  // The rest need every pass to have been retired.
  std::vector<Page> read_pages(WithOptimiser with_optimiser) const;
  // In the order of records().
  std::span<const SurveyRows> survey() const { return backend_.survey(slots_); }
  // Replaces all pages. Optimiser state follows its splat, and statistics start again.
  void replace(std::span<const NewPage> pages, const SplitShape& split);

 private:
  void reserve(std::size_t free_slots);
  Slot take_slot();
  void index_pages();

  Backend& backend_;
  std::vector<PageRecord> records_;
  std::vector<Slot> slots_;
  std::vector<Slot> free_slots_;
  std::uint32_t slot_count_ = 0;
  std::vector<PagePlan> plans_;  // Kept for its memory.
  BoundsTree tree_;
  std::uint64_t splat_count_ = 0;
  std::uint64_t paged_in_bytes_ = 0;
};

}  // namespace msp
