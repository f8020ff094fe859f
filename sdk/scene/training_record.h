#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "math/camera.h"

namespace msp {

// What training does about the faults of real captures.
struct Remedies {
  bool exposure = false;  // Fits each photo's exposure and white balance.
  bool poses = false;     // Refines them.
  bool robust = false;    // Ignores what moved between photos.
  bool sky = false;       // Seeds a dome.
};

// What training has found to belong to one photo, and not to the scene. See Adjuster.
struct Adjustment {
  using Six = std::array<float, 6>;

  Six tone{};  // Each channel's gain, then its bend.
  Six pose{};
  Six pose_moment{}, pose_variance{};  // A decaying sum of its gradients, and the mean square of that.
  float misfit = 0;                    // The geometric mean over its cells, when it was last seen.
  // In the epoch under way: how many cells have been compared, and the tone that they call for.
  float cells = 0;
  Six wanted_tone{};
};

// As the fields of an Adjustment that have these names.
struct TrackState {
  Adjustment::Six pose_moment{}, pose_variance{};
};

struct TrainedView {
  std::string name;
  Camera camera;  // As the capture gave it.
  Adjustment adjustment;
};

// The mean of their positions. There must be one.
inline Vec3d middle_of(std::span<const TrainedView> views) {
  const Vec3d first = views.front().camera.pose.position;
  Vec3d sum;
  for (const TrainedView& view : views) sum = sum + (view.camera.pose.position - first);
  return first + sum * (1 / double(views.size()));
}

// The round of pruning and splitting that is under way.
struct MaintenanceRound {
  std::uint64_t step = 0;           // Before which it began.
  std::uint64_t first_page_id = 0;  // Of those that it makes. It has yet to reach the pages with lower ids.
  float split_tension = HUGE_VALF;  // Splats with more are split.
  bool prunes_hidden = false;       // Whether splats go that added nothing to any photo.
};

// How a scene was trained. With the optimiser rows of its pages, this is all that resuming needs.
struct TrainingRecord {
  std::uint64_t step = 0;   // Steps taken.
  std::uint64_t steps = 0;  // Steps planned.
  std::uint64_t max_splats = 0;
  std::uint64_t seed = 0;
  std::uint32_t holdout = 0;  // 0 if no view was held out.
  std::uint32_t downscale = 1;
  std::vector<TrainedView> views;
  bool refining = false;  // Whether the run began from a finished scene, and so keeps its splats.
  float ssim_share = 0;
  std::uint64_t view_window = 0;  // Of the epoch under way: how many neighbours a view is shuffled among.
  MaintenanceRound round;
  Remedies remedies;
  // Of a drive: which parts of it the run has left out, to see what they add.
  bool ignores_lidar = false, ignores_actors = false, ignores_shutter = false;
  // Of a drive: for each key of each actor's track in turn, what refining it has to keep.
  std::vector<TrackState> tracks;

  // Valid while the views are.
  std::unordered_set<std::string_view> view_names() const {
    std::unordered_set<std::string_view> names;
    for (const TrainedView& view : views) names.insert(view.name);
    return names;
  }
};

}  // namespace msp
