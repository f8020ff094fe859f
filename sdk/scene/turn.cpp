#include "scene/turn.h"

#include <algorithm>
#include <numbers>

namespace msp {
namespace {

Quat<double> unit(const Quat<double>& q) {
  const double factor = std::sqrt(rotation_factor(q) / 2);
  return {q.w * factor, q.x * factor, q.y * factor, q.z * factor};
}

Quat<double> unit_quaternion_of(const Mat3d& m) {
  // Each is the quaternion times four times one of its parts. The longest is the best conditioned.
  const std::array<Quat<double>, 4> multiples{
      {{1 + m.x.x + m.y.y + m.z.z, m.z.y - m.y.z, m.x.z - m.z.x, m.y.x - m.x.y},
       {m.z.y - m.y.z, 1 + m.x.x - m.y.y - m.z.z, m.x.y + m.y.x, m.x.z + m.z.x},
       {m.x.z - m.z.x, m.x.y + m.y.x, 1 - m.x.x + m.y.y - m.z.z, m.y.z + m.z.y},
       {m.y.x - m.x.y, m.x.z + m.z.x, m.y.z + m.z.y, 1 - m.x.x - m.y.y + m.z.z}}};
  return unit(*std::ranges::min_element(multiples, {}, rotation_factor<double>));
}

// First b, then a.
Quat<double> product(const Quat<double>& a, const Quat<double>& b) {
  return {a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
          a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x, a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w};
}

// The basis is orthonormal, so entry [j][k] is the integral over the sphere of basis j at the turned
// direction times basis k. Four Gauss-Legendre heights with eight bearings give that exactly, up to degree 3.
ShValues<ShValues<float>> sh_mix(const Mat3d& rotation, double sign) {
  constexpr int kBearings = 8;
  constexpr double kBearingStep = 2 * std::numbers::pi / kBearings;
  ShValues<ShValues<double>> sums{};
  for (const double outer : {-1.0, 1.0}) {
    const double height = std::sqrt((3 + outer * 2 * std::sqrt(1.2)) / 7),
                 radius = std::sqrt(1 - height * height);
    const double weight = (18 - outer * std::sqrt(30.0)) / 36 * kBearingStep;
    for (int point = 0; point < 2 * kBearings; ++point) {
      const Vec3d direction{radius * std::cos(point * kBearingStep), radius * std::sin(point * kBearingStep),
                            point < kBearings ? height : -height};
      const ShValues<double> before = sh_basis(direction), after = sh_basis(rotation * direction * sign);
      for (std::size_t j = 0; j < sums.size(); ++j) {
        for (std::size_t k = 0; k < sums.size(); ++k) sums[j][k] += weight * after[j] * before[k];
      }
    }
  }
  // Without rounding's residue, a turn that only swaps coefficients is exact.
  constexpr double kResidue = 1e-12;
  ShValues<ShValues<float>> mix{};
  for (std::size_t j = 0; j < sums.size(); ++j)
    std::ranges::transform(sums[j], mix[j].begin(),
                           [](double sum) { return abs(sum) < kResidue ? 0 : float(sum); });
  return mix;
}

}  // namespace

Turn::Turn(const Mat3d& matrix) : is_mirror_(dot(cross(matrix.x, matrix.y), matrix.z) < 0) {
  // A mirror is a rotation and a reflection through the origin, which leaves an ellipsoid as it is.
  const double sign = is_mirror_ ? -1 : 1;
  quaternion_ = unit_quaternion_of({matrix.x * sign, matrix.y * sign, matrix.z * sign});
  mix_ = sh_mix(rotation(), sign);
}

void Turn::apply(Page& page, int sh_degree) const {
  const bool rotates = quaternion_.x != 0 || quaternion_.y != 0 || quaternion_.z != 0;
  if (!rotates && !is_mirror_) return;
  SplatRows& rows = *page.splats;
  const std::uint32_t count = page.record.count;
  for (std::uint32_t lane = 0; rotates && lane < count; ++lane) {
    float &w = rows[row::rotation][lane], &x = rows[row::rotation + 1][lane];
    float &y = rows[row::rotation + 2][lane], &z = rows[row::rotation + 3][lane];
    const bool is_zero = w == 0 && x == 0 && y == 0 && z == 0;
    const Quat<double> q = is_zero ? quaternion_ : product(quaternion_, unit({w, x, y, z}));
    std::tie(w, x, y, z) = std::tuple(float(q.w), float(q.x), float(q.y), float(q.z));
  }
  for (int band = 1; band <= sh_degree; ++band) {
    const int first = sh_coefficients(band - 1), end = sh_coefficients(band);
    for (int channel = 0; channel < 3; ++channel) {
      std::array<Row, 2 * kMaxShDegree + 1> turned{};
      for (int j = first; j < end; ++j) {
        for (int k = first; k < end; ++k) {
          const Row& old = rows[row::sh + 3 * k + channel];
          for (std::uint32_t lane = 0; lane < count; ++lane)
            turned[j - first][lane] += mix_[j][k] * old[lane];
        }
      }
      for (int j = first; j < end; ++j) rows[row::sh + 3 * j + channel] = turned[j - first];
    }
  }
}

}  // namespace msp
