#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "core/monitor.h"
#include "scene/source.h"

namespace msp {

// Where a job may keep splats that it is sorting.
struct Workspace {
  std::optional<std::uint64_t> host_bytes;  // Unset for a share of what is free.
  std::filesystem::path spill_folder;       // As ScratchFile takes it.

  // `host_bytes`, or what stands for it. A job works in about 10 MiB however low this is.
  std::uint64_t budget() const;
};

// What a scene holds besides splats.
struct SceneTraits {
  Appearance appearance;
  std::optional<Georeference> georeference;
  std::optional<TrainingRecord> training;
  std::uint64_t bytes_read = 0;  // What it took to load them, if they came from a file.
};

// Sorts any number of splats, given in any order, into the pages and tiles of a scene. All tiles but the
// last are full. Splats that outgrow the workspace's memory are sorted in a scratch file, where the scene
// then keeps them. The same splats, order and budget give the same scene.
class SceneBuilder {
 public:
  // Coefficients above `sh_degree` are zero.
  SceneBuilder(const Workspace& workspace, int sh_degree);
  ~SceneBuilder();
  SceneBuilder(const SceneBuilder&) = delete;
  SceneBuilder& operator=(const SceneBuilder&) = delete;

  // Their values are finite and in range.
  void add(std::span<const Splat> splats);
  std::shared_ptr<const SceneSource> finish(SceneTraits traits, const Monitor& monitor) &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace msp
