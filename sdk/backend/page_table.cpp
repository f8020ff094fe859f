#include "backend/page_table.h"

#include "core/prefetch.h"
#include "core/stage.h"

namespace msp {
namespace {

// Few pages lie so near an edge that their own reach, which is slow to work out, matters.
bool may_see(const Sight& sight, const PageRecord& page, double most_reach) {
  const Box centres = page.centres();
  return sight.may_see({centres, most_reach}) &&
         (sight.may_see({centres, 0}) || sight.may_see(extent_of(page)));
}

}  // namespace

static_assert(kPagesPerTile <= 32, "SeenRegion has a bit for each page");

PageTable::PageTable(std::vector<std::vector<PageRecord>> regions) : regions_(regions.size()) {
  std::vector<Extent> extents(regions.size());
  for (std::size_t index = 0; index < regions.size(); ++index) {
    extents[index] = fill(regions_[index], std::move(regions[index]));
  }
  tree_ = BoundsTree(extents);
}

std::vector<RegionId> PageTable::regions() const {
  std::vector<RegionId> regions;
  tree_.for_each([](const Extent& extent) { return !extent.centres.empty(); },
                 [&](RegionId region) { regions.push_back(region); });
  return regions;
}

void PageTable::regions_in_view(const Camera& camera, double near_plane,
                                std::vector<RegionId>& regions) const {
  regions.clear();
  tree_.for_each_seen({camera, {camera.size}, near_plane},
                      [&](RegionId region) { regions.push_back(region); });
}

void PageTable::pages_in_view(const Camera& camera, const Window& window, double near_plane,
                              std::vector<SeenRegion>& regions) const {
  const Stage stage("culling");
  regions.clear();
  const auto list = [&](RegionId region) {
    prefetch(std::span(regions_).subspan(region, 1));
    regions.push_back({region});
  };
  if (shown_.empty()) tree_.for_each_seen({camera, {camera.size}, near_plane}, list);
  std::ranges::for_each(shown_, list);
  const Sight sight(camera, window, near_plane);
  for (std::size_t index = 0; index < regions.size(); ++index) {
    // A large table is not in the processor's cache.
    if (index + 1 < regions.size()) prefetch(pages(regions[index + 1].region));
    const Region& region = regions_[regions[index].region];
    const bool holds_all = sight.holds(region.whole);
    std::uint32_t seen = 0;
    for (std::size_t page = 0; page < region.pages.size(); ++page) {
      seen |= std::uint32_t{holds_all || may_see(sight, region.pages[page], region.whole.reach)} << page;
    }
    regions[index].pages = seen;
  }
  std::erase_if(regions, [](const SeenRegion& seen) { return seen.pages == 0; });
}

void PageTable::set_pages(RegionId region, std::vector<PageRecord> pages) {
  tree_.set(region, fill(regions_[region], std::move(pages)));
}

RegionId PageTable::add_after(RegionId region) {
  regions_.emplace_back();
  return tree_.add_after(region);
}

void PageTable::put(RegionId region, std::vector<PageRecord> pages) {
  regions_.resize(std::max<std::size_t>(regions_.size(), region + 1));
  fill(regions_[region], std::move(pages));
}

Extent PageTable::fill(Region& region, std::vector<PageRecord> pages) {
  for (const PageRecord& page : region.pages) splat_count_ -= page.count;
  region.pages = std::move(pages);
  region.whole = {};
  for (const PageRecord& page : region.pages) {
    splat_count_ += page.count;
    next_page_id_ = std::max(next_page_id_, page.id + 1);
    region.whole.include(extent_of(page));
  }
  return region.whole;
}

}  // namespace msp
