// Depths that were measured, and not inferred from the photos.
#pragma once

#include <memory>
#include <vector>

#include "scene/training_record.h"
#include "train/point_index.h"

namespace msp {

// Thread-safe.
class MeasuredDepths {
 public:
  explicit MeasuredDepths(std::vector<SeedPoint> lidar) : lidar_(std::move(lidar)) {}

  // From the photo's own depth map, or else from the lidar. It has no depth next to a nearer surface, where a
  // cell may belong to either. Null if there is nothing to go by.
  std::shared_ptr<const DepthMap> of(const Photo& photo) const;

 private:
  DepthMap from_lidar(const Camera& camera) const;

  std::vector<SeedPoint> lidar_;
  PointIndex index_{lidar_};
};

// The depth of the points in view over the map's, for those that are not hidden. 1 if too few have both.
double depth_ratio(const PointsInView& points, const DepthMap& map);

// Warns or fails if most of the views have one that is far from 1: depths in another unit would wreck the
// model.
void check_depth_ratios(std::span<const double> ratios, std::span<const TrainedView> views,
                        const Monitor& monitor);

}  // namespace msp
