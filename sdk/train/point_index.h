// Which of a capture's sparse points lie in a view. Points that the view cannot see for something in front of
// them count too.
#pragma once

#include <span>
#include <vector>

#include "capture/capture.h"
#include "scene/bounds_tree.h"

namespace msp {

struct PointInView {
  double x = 0, y = 0;  // As shares of the image's width and height: at least 0, and below 1.
  double depth = 0;
};

struct PointsInView {
  std::vector<PointInView> sample;  // Evenly spaced, if there are many.
  double share = 0;                 // Of all the capture's points.

  // The depth that this share of the sample, which must not be empty, is nearer than. Reorders the sample.
  double depth_quantile(double quantile);
};

// Answers in time that follows the view, not the capture. Thread-safe.
class PointIndex {
 public:
  // The points must outlive it.
  explicit PointIndex(std::span<const SeedPoint> points);

  std::span<const SeedPoint> points() const { return points_; }
  // Tries at most about `most_probes` of the points near the view.
  PointsInView in_view(const Camera& camera, std::size_t most_probes = 30000) const;

 private:
  std::span<const SeedPoint> points_;
  std::vector<std::uint32_t> order_;  // As page_order() gives it.
  BoundsTree pages_;
};

}  // namespace msp
