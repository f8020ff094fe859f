#include "backend/page_cache.h"

#include <tbb/parallel_for.h>

#include <algorithm>

namespace msp {
namespace {

// Tiles are decoded in parallel, this many at a time.
constexpr std::uint64_t kTilesPerBatch = 32;

}  // namespace

PageCache::PageCache(Backend& backend, const SceneSource& scene, WithOptimiser with_optimiser,
                     const Monitor& monitor)
    : backend_(backend) {
  const SceneSummary& summary = scene.summary();
  for (std::uint64_t first = 0; first < summary.tiles; first += kTilesPerBatch) {
    std::vector<std::vector<Page>> tiles(std::min(kTilesPerBatch, summary.tiles - first));
    tbb::parallel_for(std::size_t{0}, tiles.size(), [&](std::size_t index) {
      tiles[index] = scene.read_tile(first + index, with_optimiser);
    });
    for (const std::vector<Page>& tile : tiles) {
      reserve(tile.size());
      for (const Page& page : tile) {
        records_.push_back(page.record);
        slots_.push_back(take_slot());
        backend_.write_page(slots_.back(), page);
        paged_in_bytes_ += sizeof(SplatRows) + (page.optimiser ? sizeof(OptimiserRows) : 0);
      }
    }
    monitor.progress("loading splats", first + tiles.size(), summary.tiles);
  }
  index_pages();
}

void PageCache::look(const Camera& camera, const Appearance& appearance, View& view) const {
  view.camera = camera;
  view.appearance = appearance;
  view.pages.clear();
  view.pages.reserve(records_.size());
  tree_.for_each_visible(camera, appearance.near_plane, [&](std::uint32_t index) {
    const PageRecord& page = records_[index];
    view.pages.push_back(
        {slots_[index], page.count, cast<float>(page.origin - camera.pose.position), page.bound});
  });
}

std::vector<Page> PageCache::read_pages(WithOptimiser with_optimiser) const {
  std::vector<Page> pages(records_.size());
  for (std::size_t index = 0; index < pages.size(); ++index) {
    Page& page = pages[index];
    page.record = records_[index];
    if (with_optimiser == WithOptimiser::yes) page.optimiser = std::make_unique<OptimiserRows>();
    backend_.read_page(slots_[index], page);
  }
  return pages;
}

void PageCache::replace(std::span<const NewPage> pages, const SplitShape& split) {
  reserve(pages.size());
  std::vector<Slot> slots(pages.size());
  std::ranges::generate(slots, [&] { return take_slot(); });
  plans_.resize(pages.size());
  tbb::parallel_for(std::size_t{0}, pages.size(), [&](std::size_t index) {
    PagePlan& plan = plans_[index];
    plan = {slots[index], pages[index].record.count, pages[index].origins};
    for (std::uint32_t lane = 0; lane < plan.count; ++lane)
      plan.origins[lane].page = slots_[plan.origins[lane].page];
  });
  backend_.rebuild(plans_, split);

  free_slots_.insert(free_slots_.end(), slots_.begin(), slots_.end());
  slots_ = std::move(slots);
  records_.resize(pages.size());
  std::ranges::transform(pages, records_.begin(), &NewPage::record);
  index_pages();
}

void PageCache::reserve(std::size_t free_slots) {
  if (free_slots_.size() >= free_slots) return;
  // Growing copies the back end's pool, so grow it by half at least.
  const auto count =
      Slot(slot_count_ + std::max<std::size_t>(free_slots - free_slots_.size(), slot_count_ / 2));
  backend_.reserve(count);
  for (Slot slot = count; slot > slot_count_; --slot) free_slots_.push_back(slot - 1);
  slot_count_ = count;
}

Slot PageCache::take_slot() {
  const Slot slot = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

void PageCache::index_pages() {
  tree_ = BoundsTree(records_);
  splat_count_ = 0;
  for (const PageRecord& page : records_) splat_count_ += page.count;
}

}  // namespace msp
