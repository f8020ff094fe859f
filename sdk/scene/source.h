#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "math/georeference.h"
#include "scene/page.h"
#include "scene/training_record.h"

namespace msp {

// How a scene's splats are meant to be drawn.
struct Appearance {
  int sh_degree = 0;
  bool antialiased = false;  // Whether the screen-space filter lowers opacity as it widens a splat.
  Vec3f background;
  float near_plane = 0.01F;  // Splats whose centres are no deeper than this are not drawn.
};

struct SceneSummary {
  Appearance appearance;
  std::uint64_t splats = 0;
  std::uint64_t tiles = 0;
  Box centres;  // The tight box around the splats' centres.
  bool has_optimiser = false;
  std::optional<Georeference> georeference;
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
