// Maintenance is the only time when splats are pruned, split and re-paged, and bounds change. It goes in
// rounds. A round sets its rules from a sample of the regions, and then reaches each region just before a
// step needs it, when the region has to be loaded anyway.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/page_cache.h"

namespace msp {

struct MaintenanceGoal {
  bool grows = false;
  double share_of_room = 0;  // How much of the room under the cap to fill, besides replacing what is pruned.
  // Whether the statistics cover every view. If not, a splat that added nothing may yet be needed.
  bool saw_every_view = false;
};

// All its state is the run's round and the pages' ids, so it resumes from any checkpoint.
class Maintenance {
 public:
  Maintenance(PageCache& cache, TrainingRecord& run) : cache_(cache), run_(run) {}

  // No pass may be in flight.
  void begin_round(const MaintenanceGoal& goal);
  // Whether the round has yet to reach a region that this camera may see. No pass may use one that it has
  // not.
  bool is_due(const Camera& camera, double near_plane);
  void reach(std::span<const Camera> cameras, double near_plane);

 private:
  // For each region, those of the splats that it keeps.
  using Tensions = std::vector<std::vector<float>>;

  bool is_older(RegionId region, std::uint64_t page_id) const;
  void add_due(const Camera& camera, double near_plane, std::vector<RegionId>& due);
  Tensions survey(std::span<const RegionId> regions, bool prunes_hidden);
  float split_tension(std::span<const RegionId> sample, const Tensions& tensions, double share_of_room) const;
  std::uint64_t count_splats(std::span<const RegionId> regions) const;
  void maintain(std::span<const RegionId> regions);
  void rewrite(std::span<const RegionId> regions, const Tensions& tensions);

  PageCache& cache_;
  TrainingRecord& run_;
  std::vector<RegionId> in_view_;  // Kept for its memory.
};

}  // namespace msp
