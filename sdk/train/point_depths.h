// What a capture's sparse points say of the depths in one view. Points that the view cannot see for something
// in front of them count too.
#pragma once

#include <span>
#include <vector>

#include "capture/capture.h"
#include "scene/source.h"

namespace msp {

struct PointInView {
  double x = 0, y = 0;  // As shares of the image's width and height: at least 0, and below 1.
  double depth = 0;
};

// Of a dense cloud, only an evenly spaced sample.
std::vector<PointInView> points_in_view(std::span<const SeedPoint> points, const Camera& camera);

// The depth that this share of the points is nearer than. There must be some.
double depth_quantile(std::vector<PointInView> points, double share);

// For each view, how far the space in front of it is probably empty. 0 if it has too few points to tell.
std::vector<float> clearances(std::span<const SeedPoint> points, std::span<const TrainedView> views);

}  // namespace msp
