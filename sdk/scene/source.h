#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "math/camera.h"
#include "scene/page.h"

namespace msp {

// How a scene's splats are meant to be drawn.
struct Appearance {
  int sh_degree = 0;
  bool antialiased = false;  // Whether the screen-space filter lowers opacity as it widens a splat.
  Vec3f background;
  float near_plane = 0.01F;  // Splats whose centres are no deeper than this are not drawn.
};

struct TrainedView {
  std::string name;
  Camera camera;  // Before any downscale.
};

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

  // Valid while the views are.
  std::unordered_set<std::string_view> view_names() const {
    std::unordered_set<std::string_view> names;
    for (const TrainedView& view : views) names.insert(view.name);
    return names;
  }
};

struct SceneSummary {
  Appearance appearance;
  std::uint64_t splats = 0;
  std::uint64_t tiles = 0;
  Box centres;  // The tight box around the splats' centres.
  bool has_optimiser = false;
};

struct TileSummary {
  std::uint64_t splats = 0;
  Box centres;
};

// A scene that is read a tile (a few dozen pages) at a time, whether it lies in memory or in a file.
// It never changes, and every method is thread-safe.
class SceneSource {
 public:
  virtual ~SceneSource() = default;

  virtual const SceneSummary& summary() const = 0;
  // Nothing if the scene was trained elsewhere.
  virtual std::optional<TrainingRecord> training() const = 0;
  virtual TileSummary tile(std::uint64_t index) const = 0;
  // Reading the tiles in order gives the pages in the order in which they were stored.
  virtual std::vector<Page> read_tile(std::uint64_t index, WithOptimiser with_optimiser) const = 0;
  // Bytes fetched so far from the file behind the scene.
  virtual std::uint64_t bytes_read() const = 0;
};

}  // namespace msp
