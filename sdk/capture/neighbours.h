#pragma once

#include <array>
#include <nanoflann.hpp>
#include <numeric>
#include <span>

#include "math/vector.h"

namespace msp {

// Finds the points that are nearest to a place. Thread-safe.
class Neighbours {
 public:
  template <std::size_t Count>
  struct Found {
    std::array<std::uint32_t, Count> indices{};
    std::array<double, Count> squares{};  // Of their distances, in rising order.
    std::size_t count = 0;                // Fewer than Count only if there are no more.

    double root_mean_square() const {
      return std::sqrt(std::reduce(squares.begin(), squares.begin() + count) / double(count));
    }
  };

  // The points must outlive it.
  explicit Neighbours(std::span<const Vec3d> points) : cloud_{points} {}

  template <std::size_t Count>
  Found<Count> nearest(const Vec3d& place) const {
    const std::array<double, 3> query{place.x, place.y, place.z};
    Found<Count> found;
    found.count = tree_.knnSearch(query.data(), Count, found.indices.data(), found.squares.data());
    return found;
  }

 private:
  // What nanoflann needs of a point set.
  struct Cloud {
    std::span<const Vec3d> points;
    std::size_t kdtree_get_point_count() const { return points.size(); }
    double kdtree_get_pt(std::size_t index, std::size_t axis) const { return points[index][int(axis)]; }
    template <class Bounds>
    bool kdtree_get_bbox(Bounds& /*bounds*/) const {
      return false;
    }
  };

  Cloud cloud_;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud, 3> tree_{3, cloud_};
};

}  // namespace msp
