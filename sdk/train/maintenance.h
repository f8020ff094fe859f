// Maintenance points: the only times when splats are pruned, split and re-paged, and bounds change.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/page_cache.h"

namespace msp {

struct MaintenanceGoal {
  std::uint64_t max_splats = 0;
  double share_of_room = 0;  // How much of the room under max_splats to fill.
  // Whether the statistics cover every view. If not, a splat that added nothing may yet be needed.
  bool saw_every_view = false;
};

// The pages that replace `pages`, planned from their survey alone. They get ids from `first_id`.
std::vector<NewPage> plan_maintenance(std::span<const PageRecord> pages, std::span<const SurveyRows> survey,
                                      const MaintenanceGoal& goal, std::uint64_t first_id);

// Leaves room for a page's splats to move and swell until the next maintenance point.
PageBound with_slack(const PageBound& tight);

}  // namespace msp
