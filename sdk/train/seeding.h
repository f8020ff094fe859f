#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "capture/capture.h"
#include "scene/source.h"

namespace msp {

// Makes the first splats: one for each of the capture's points, and more where a photo shows no point.
class Seeder {
 public:
  // The points and the record must outlive it.
  Seeder(std::span<const SeedPoint> points, const TrainingRecord& run, const Vec3f& background);

  // Call it once for each of the run's views, from any thread.
  void look_at(std::size_t view, const Image& photo);

  // From a camera to what it sees: the median of the views' medians.
  double usual_distance() const;
  // With slack in their bounds, and room under the cap to grow.
  std::vector<Page> make_seed_pages() const;

 private:
  std::span<const SeedPoint> points_;
  const TrainingRecord& run_;
  Vec3f background_;
  double camera_spread_;
  // For each view.
  std::vector<std::vector<SeedPoint>> gap_points_;
  std::vector<double> distances_;
};

}  // namespace msp
