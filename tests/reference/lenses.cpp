#include "reference/lenses.h"

#include <cmath>
#include <numbers>
#include <set>

namespace reference {
namespace {

using Pair = std::array<double, 2>;

double series(double square, const std::vector<double>& coefficients) {
  double sum = 1, power = 1;
  for (const double coefficient : coefficients) sum += coefficient * (power *= square);
  return sum;
}

Pair bent(double x, double y, double factor, double p1 = 0, double p2 = 0) {
  const double square = x * x + y * y;
  return {x * factor + 2 * p1 * x * y + p2 * (square + 2 * x * x),
          y * factor + 2 * p2 * x * y + p1 * (square + 2 * y * y)};
}

// `k` is the parameters after the principal point.
Pair in_focal_lengths(int id, const std::vector<double>& k, const Triple& point) {
  const auto [px, py, pz] = point;
  const double across = std::hypot(px, py);
  const bool is_fisheye = std::set{5, 8, 9, 10, 11, 14, 15}.contains(id);
  const double scale = is_fisheye ? std::atan2(across, pz) / across : 1 / pz;
  const double x = px * scale, y = py * scale, r2 = x * x + y * y;
  switch (id) {
    case 4:
      return bent(x, y, series(r2, {k[0], k[1]}), k[2], k[3]);
    case 6:
      return bent(x, y, series(r2, {k[0], k[1], k[4]}) / series(r2, {k[5], k[6], k[7]}), k[2], k[3]);
    case 7:
      return bent(x, y, std::atan(2 * std::sqrt(r2) * std::tan(k[0] / 2)) / (std::sqrt(r2) * k[0]));
    case 10: {
      const Pair at = bent(x, y, series(r2, {k[0], k[1], k[4], k[5]}), k[2], k[3]);
      return {at[0] + k[6] * r2, at[1] + k[7] * r2};
    }
    case 11: {
      const auto [a, b] = bent(x, y, series(r2, {k.begin(), k.begin() + 6}));
      const double rho = a * a + b * b;
      const Pair at = bent(a, b, 1, k[7], k[6]);
      return {at[0] + k[8] * rho + k[9] * rho * rho, at[1] + k[10] * rho + k[11] * rho * rho};
    }
    case 12:
    case 13:
      return bent(px, py, 2 / (pz + std::sqrt(pz * pz - 4 * k[0] * across * across)));
    case 16:
      return bent(px, py, 1 / (k[0] * std::sqrt(k[1] * across * across + pz * pz) + (1 - k[0]) * pz));
    default:
      return bent(x, y, series(r2, k));
  }
}

}  // namespace

Pair ColmapLens::operator()(const Triple& point) const {
  const std::vector<double>& p = parameters;
  if (id == 17) {
    const auto [x, y, z] = point;
    return {p[0] * (0.5 + std::atan2(x, z) / (2 * std::numbers::pi)),
            p[1] * (0.5 + std::atan2(y, std::hypot(x, z)) / std::numbers::pi)};
  }
  const int focals = std::set{0, 2, 3, 8, 9, 12, 14}.contains(id) ? 1 : 2;
  const auto [x, y] = in_focal_lengths(id, {p.begin() + focals + 2, p.end()}, point);
  return {p[0] * x + p[focals], p[focals - 1] * y + p[focals + 1]};
}

const std::vector<ColmapLens>& colmap_lenses() {
  static const std::vector<ColmapLens> lenses{
      {0, "SIMPLE_PINHOLE", {50, 31, 25}},
      {1, "PINHOLE", {50, 52, 31, 25}},
      {2, "SIMPLE_RADIAL", {50, 31, 25, -0.1}},
      {3, "RADIAL", {50, 31, 25, 0.1, -0.03}},
      {4, "OPENCV", {50, 52, 31, 25, -0.15, 0.04, 0.004, -0.007}},
      {5, "OPENCV_FISHEYE", {24, 25, 31, 25, -0.03, 0.006, -0.001, 0.0002}},
      {6, "FULL_OPENCV", {50, 52, 31, 25, 0.3, 0.05, 0.004, -0.007, 0.01, 0.45, 0.08, 0.02}},
      {7, "FOV", {40, 42, 31, 25, 0.9}},
      {8, "SIMPLE_RADIAL_FISHEYE", {24, 31, 25, -0.02}},
      {9, "RADIAL_FISHEYE", {24, 31, 25, 0.03, -0.004}},
      {10,
       "THIN_PRISM_FISHEYE",
       {24, 25, 31, 25, -0.03, 0.006, 0.002, -0.003, -0.001, 0.0002, 0.004, -0.002}},
      {11,
       "RAD_TAN_THIN_PRISM_FISHEYE",
       {24, 25, 31, 25, 0.05, -0.02, 0.004, 1e-3, -2e-4, 1e-5, 0.002, -0.003, 0.004, 5e-4, -0.002, -3e-4}},
      {12, "SIMPLE_DIVISION", {40, 31, 25, -0.2}},
      {13, "DIVISION", {50, 52, 31, 25, 0.1}},
      {14, "SIMPLE_FISHEYE", {24, 31, 25}},
      {15, "FISHEYE", {20, 21, 31, 25}},
      {16, "EUCM", {28, 29, 31, 25, 0.55, 1.1}},
      {17, "EQUIRECTANGULAR", {64, 48}}};
  return lenses;
}

}  // namespace reference
