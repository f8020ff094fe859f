// Between the SDK's vectors and Eigen's.
#pragma once

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>

#include "math/vector.h"

namespace msp {

inline Eigen::Vector3d to_eigen(const Vec3d& v) { return {v.x, v.y, v.z}; }
inline Vec3d vector_of(const Eigen::Vector3d& v) { return {v.x(), v.y(), v.z()}; }
inline Mat3d matrix_of(const Eigen::Matrix3d& m) {
  return {vector_of(m.row(0)), vector_of(m.row(1)), vector_of(m.row(2))};
}

// The axes of points, which are columns, with the variance along each. The least comes first.
inline Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> principal_axes(const Eigen::Matrix3Xd& points) {
  const Eigen::Matrix3Xd centred = points.colwise() - points.rowwise().mean();
  return Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>().computeDirect(
      centred.lazyProduct(centred.transpose()) / double(points.cols()));
}

}  // namespace msp
