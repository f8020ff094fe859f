#pragma once

#include <tbb/task_arena.h>

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "backend/capacity.h"
#include "core/parallel.h"
#include "train/measured_depth.h"
#include "train/training_drive.h"

namespace msp {

// Level 0 is a photo as it is trained on, and each further level has half its width and height. A level that
// would be too small to learn from repeats the one before it.
inline constexpr int kPyramidLevels = 3;

Camera camera_at_level(Camera camera, int level);

struct PhotoLevel {
  std::uint32_t view = 0;
  int level = 0;

  auto operator<=>(const PhotoLevel&) const = default;
};

// A run's decoded photos, each with its share of a drive's sweeps. It keeps the first that fit its budget,
// and decodes the rest on other threads ahead of their steps. Since every epoch needs every photo, no rule of
// eviction would do better.
class PhotoCache {
 public:
  struct Decoded : Image {
    std::shared_ptr<const DepthMap> depths;  // Null if none were measured.
    std::vector<SweepSchedule::Rays> sweeps;
  };
  using Pixels = std::shared_ptr<const Decoded>;

  PhotoCache(std::vector<Photo> photos, std::uint32_t downscale, const Capacity& capacity,
             std::vector<SeedPoint> lidar = {}, SweepSchedule sweeps = {});
  ~PhotoCache();
  PhotoCache(const PhotoCache&) = delete;
  PhotoCache& operator=(const PhotoCache&) = delete;

  // Decodes the photos of these views, and calls look(view, its level 0) on several threads. Keeps
  // `first_level`, and the finer ones if there is room for them all.
  void check(std::span<const std::uint32_t> views, int first_level,
             const std::function<void(std::size_t, const Decoded&)>& look, const Monitor& monitor);

  const SweepSchedule& sweeps() const { return sweeps_; }
  const Photo& photo(std::size_t view) const { return photos_[view]; }

  // How many steps take() should be told of.
  std::size_t look_ahead() const { return ahead_; }
  // The first of the coming photos. Forgets all coarser levels, since a run never goes back to them.
  Pixels take(std::span<const PhotoLevel> coming);

  std::uint64_t kept_bytes() const { return kept_bytes_; }

 private:
  // Whoever claims it first runs it: a worker, or else the step that needs it, since a host may be holding
  // every worker.
  struct Decoding {
    std::packaged_task<Pixels()> job;
    std::future<Pixels> pixels = job.get_future();
    std::atomic_flag is_claimed{};

    void run_if_unclaimed() {
      if (!is_claimed.test_and_set()) job();
    }
  };

  // Levels 0 to `last`.
  std::vector<Pixels> decode(std::size_t view, int last) const;
  void keep(const PhotoLevel& photo, const Pixels& pixels);

  std::vector<Photo> photos_;
  MeasuredDepths measured_;
  SweepSchedule sweeps_;
  std::uint32_t downscale_;
  std::uint64_t budget_, kept_bytes_ = 0;
  std::size_t ahead_;
  std::vector<std::vector<Pixels>> kept_;  // By level, then view.
  std::map<PhotoLevel, std::shared_ptr<Decoding>> decoding_;
  // Of its own, so that the thread that feeds the device never picks up a photo while it waits for others.
  tbb::task_arena decoders_;
  OwnContext context_;
  tbb::task_group tasks_{context_};
};

// Of all its levels up to this one, decoded.
std::uint64_t pyramid_bytes(const Camera& camera, int last_level);

}  // namespace msp
