#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "math/vector.h"

namespace msp {

// The measure below which this share of the items lies. There must be some, and none may measure NaN.
template <class Items, class Measure = std::identity>
double quantile_of(const Items& items, double share, const Measure& measure = {}) {
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), measure);
  const auto nth =
      values.begin() + std::min(std::ptrdiff_t(share * double(values.size())), std::ssize(values) - 1);
  std::ranges::nth_element(values, nth);
  return *nth;
}

// Axis by axis.
inline Vec3d quantile_of(const std::vector<Vec3d>& points, double share) {
  Vec3d result;
  for (int axis = 0; axis < 3; ++axis)
    result[axis] = quantile_of(points, share, [&](const Vec3d& point) { return point[axis]; });
  return result;
}

}  // namespace msp
