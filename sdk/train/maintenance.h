// Maintenance points: the only times when splats are pruned, split and re-paged, and bounds change.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/page_cache.h"
#include "scene/paging.h"

namespace msp {

struct MaintenanceGoal {
  std::uint64_t max_splats = 0;  // 0 to split nothing.
  double share_of_room = 0;      // How much of the room under max_splats to fill.
  // Whether the statistics cover every view. If not, a splat that added nothing may yet be needed.
  bool saw_every_view = false;
};

// Plans from the survey alone. It keeps nothing between plans but its memory, which takes longer to fault in
// than to fill.
class MaintenancePlanner {
 public:
  // The pages that replace `pages`, with new ids. Valid until the next call.
  std::span<const NewPage> plan(std::span<const PageRecord> pages, std::span<const SurveyRows> survey,
                                const MaintenanceGoal& goal);

 private:
  void populate(std::span<const PageRecord> pages, std::span<const SurveyRows> survey, float threshold);
  NewPage gather_page(std::span<const std::uint32_t> members, std::span<const PageRecord> old_pages,
                      std::uint64_t id) const;

  std::vector<float> claims_;  // To be split, for each lane of the old pages.
  // For each splat of the new pages, in the order of the old ones.
  std::vector<Placement> placements_;
  std::vector<SplatOrigin> origins_;
  std::vector<NewPage> new_pages_;
};

// Leaves room for a page's splats to move and swell until the next maintenance point.
PageBound with_slack(const PageBound& tight);

}  // namespace msp
