#include "scene/levels/blob.h"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <algorithm>

#include "math/blend.h"

namespace msp::levels {
namespace {

// A splat that is never drawn still has a place.
constexpr double kLeastOpacity = 1e-6;
// The eigensolver does not resolve variances below this share of the largest.
constexpr double kLeastVarianceShare = 1e-8;
// Splats that hide more than one opaque splat can make it larger: in area, by this power of the excess. Less
// lets the background through a surface, and more blurs it.
constexpr double kSwelling = 0.7, kMostSwelling = 3;

// The root mean square, over all directions, of the area that is seen.
double area_of(const Vec3d& variances) {
  return std::sqrt(variances.x * variances.y + variances.y * variances.z + variances.z * variances.x);
}

}  // namespace

Blob blob_of(const Page& page, std::uint32_t lane) {
  const auto at = [&](int r) { return double((*page.splats)[r][lane]); };
  const auto vector_at = [&](int r) { return Vec3d{at(r), at(r + 1), at(r + 2)}; };
  Blob blob{.centre = page.record.origin + vector_at(row::position),
            .colour = cast<float>(vector_at(row::sh))};
  const Vec3d axis = vector_at(row::rotation + 1);
  const Mat3d turn = rotation_matrix(Quat<double>{at(row::rotation), axis.x, axis.y, axis.z});
  Vec3d variances;
  for (int i = 0; i < 3; ++i) {
    variances[i] = std::exp(2 * std::clamp(at(row::log_scale + i), kLeastLogScale, kMostLogScale));
    blob.covariance.add({turn.x[i], turn.y[i], turn.z[i]}, variances[i]);
  }
  blob.mass = std::max(1 / (1 + std::exp(-at(row::opacity))), kLeastOpacity) * area_of(variances);
  return blob;
}

Blob merged(const Blob& a, const Blob& b) {
  const double q = b.mass / (a.mass + b.mass), p = 1 - q;
  const Vec3d apart = b.centre - a.centre;
  const double growth = std::sqrt(a.covariance.trace()) - std::sqrt(b.covariance.trace());
  return {a.centre + apart * q, merged_covariance(a, b), a.mass + b.mass,
          a.colour * float(p) + b.colour * float(q),
          p * a.spread + q * b.spread + p * q * (dot(apart, apart) + growth * growth)};
}

Splat shape_of(const Blob& blob) {
  const Covariance& c = blob.covariance;
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(Eigen::Matrix3d{{c.xx, c.xy, c.xz}, {c.xy, c.yy, c.yz}, {c.xz, c.yz, c.zz}});
  Eigen::Matrix3d axes = solver.eigenvectors();
  axes.col(0) = axes.col(1).cross(axes.col(2));
  const Eigen::Quaternionf turn(axes.cast<float>().eval());
  const Eigen::Vector3d values = solver.eigenvalues().cwiseMax(kLeastVarianceShare * c.trace());
  const Vec3d variances{values[0], values[1], values[2]};

  const double cover = blob.mass / area_of(variances);
  const double opacity = std::clamp(cover, kLeastOpacity, kMaxAlpha);
  const double swelling = std::clamp(std::pow(cover, kSwelling), 1.0, kMostSwelling);
  Splat splat{.position = blob.centre,
              .opacity = float(std::log(opacity / (1 - opacity))),
              .rotation = {turn.w(), turn.x(), turn.y(), turn.z()}};
  for (int axis = 0; axis < 3; ++axis)
    splat.log_scale[axis] = float(std::log(variances[axis] * swelling) / 2);
  return splat;
}

}  // namespace msp::levels
