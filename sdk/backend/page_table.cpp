#include "backend/page_table.h"

#include "core/stage.h"

namespace msp {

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
  for_each_in_view(camera, near_plane, [&](RegionId region) { regions.push_back(region); });
}

void PageTable::pages_in_view(const Camera& camera, const Window& window, double near_plane,
                              std::vector<SeenRegion>& regions) const {
  const Stage stage("culling");
  regions.clear();
  for_each_in_view(camera, near_plane, [&](RegionId region) { regions.push_back({region}); });
  with_sight(camera, window, near_plane, [&](const auto& may_see) {
    for (auto& [region, pages] : regions) {
      const std::vector<Extent>& extents = regions_[region].extents;
      for (std::size_t page = 0; page < extents.size(); ++page) {
        pages |= std::uint32_t{may_see(extents[page])} << page;
      }
    }
  });
  std::erase_if(regions, [](const SeenRegion& seen) { return seen.pages == 0; });
}

void PageTable::set_pages(RegionId region, std::vector<PageRecord> pages) {
  tree_.set(region, fill(regions_[region], std::move(pages)));
}

RegionId PageTable::add_after(RegionId region) {
  regions_.emplace_back();
  return tree_.add_after(region);
}

Extent PageTable::fill(Region& region, std::vector<PageRecord> pages) {
  for (const PageRecord& page : region.pages) splat_count_ -= page.count;
  region.pages = std::move(pages);
  region.extents.clear();
  Extent whole;
  for (const PageRecord& page : region.pages) {
    splat_count_ += page.count;
    next_page_id_ = std::max(next_page_id_, page.id + 1);
    whole.include(region.extents.emplace_back(extent_of(page)));
  }
  return whole;
}

}  // namespace msp
