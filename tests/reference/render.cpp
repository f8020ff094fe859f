#include "reference/render.h"

#include <algorithm>
#include <cmath>

namespace reference {
namespace {

constexpr double kFilterVariance = 0.3;  // Square pixels.
constexpr double kGuardBand = 0.15;      // Of the image's size, on each side.
constexpr double kMinAlpha = 1.0 / 255;
constexpr double kMaxAlpha = 0.99;
constexpr double kMinTransmittance = 1e-4;
// Below this, exp() is far under kMinAlpha. Skipping the call only saves time.
constexpr double kNegligiblePower = -10;

bool is_close_call(double value, double limit) { return std::abs(value - limit) < 5e-4 * limit; }

double dot(const Triple& a, const Triple& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Matrix transposed(const Matrix& m) {
  return {{{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}};
}

Triple times(const Matrix& m, const Triple& v) { return {dot(m[0], v), dot(m[1], v), dot(m[2], v)}; }

Matrix times(const Matrix& a, const Matrix& b) {
  const Matrix columns = transposed(b);
  return {times(columns, a[0]), times(columns, a[1]), times(columns, a[2])};
}

// a * m * transpose(a)
Matrix sandwich(const Matrix& a, const Matrix& m) { return times(times(a, m), transposed(a)); }

Matrix covariance(const Splat& splat) {
  const double* q = &splat[kRotation];
  const double norm = std::sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
  const double w = q[0] / norm, x = q[1] / norm, y = q[2] / norm, z = q[3] / norm;
  const Matrix rotation{{{w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)},
                         {2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)},
                         {2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z}}};
  Matrix variances{};
  for (int axis = 0; axis < 3; ++axis) variances[axis][axis] = std::exp(2 * splat[kLogScale + axis]);
  return sandwich(rotation, variances);
}

Triple colour(const Splat& splat, const Triple& from_camera, int sh_degree) {
  const double distance = std::sqrt(dot(from_camera, from_camera));
  const auto basis =
      sh_basis({from_camera[0] / distance, from_camera[1] / distance, from_camera[2] / distance});
  Triple sum{0.5, 0.5, 0.5};
  for (int i = 0; i < parameter_count(sh_degree) - kSh; ++i) sum[i % 3] += basis[i / 3] * splat[kSh + i];
  for (double& channel : sum) channel = std::max(channel, 0.0);
  return sum;
}

// A splat as the camera sees it.
struct Footprint {
  double u, v;
  double xx, xy, yy;  // The inverse of its covariance.
  double opacity, depth;
  Triple colour;
  std::size_t index;
};

struct Landing {
  double u, v;
  Matrix jacobian{};
};

Landing through_pinhole(const Triple& point, const View& view) {
  const auto [x, y, z] = point;
  const double u = view.fx * x / z + view.cx, v = view.fy * y / z + view.cy;
  const double held_u = std::clamp(u, -kGuardBand * view.width, (1 + kGuardBand) * view.width);
  const double held_v = std::clamp(v, -kGuardBand * view.height, (1 + kGuardBand) * view.height);
  return {u,
          v,
          {{{view.fx / z, 0, (view.cx - held_u) / z}, {0, view.fy / z, (view.cy - held_v) / z}, {0, 0, 0}}}};
}

double wrapped(double across, const View& view) {
  return view.wraps ? std::remainder(across, view.width) : across;
}

Landing through_lens(const Triple& point, const View& view) {
  constexpr double kStep = 1e-4;
  Landing landing{view.lens(point)[0], view.lens(point)[1]};
  for (int axis = 0; axis < 3; ++axis) {
    Triple ahead = point, behind = point;
    ahead[axis] += kStep;
    behind[axis] -= kStep;
    landing.jacobian[0][axis] = wrapped(view.lens(ahead)[0] - view.lens(behind)[0], view) / (2 * kStep);
    landing.jacobian[1][axis] = (view.lens(ahead)[1] - view.lens(behind)[1]) / (2 * kStep);
  }
  return landing;
}

std::vector<Footprint> project(const std::vector<Splat>& splats, const View& view) {
  std::vector<Footprint> footprints;
  for (std::size_t index = 0; index < splats.size(); ++index) {
    const Splat& splat = splats[index];
    Triple from_camera{};
    for (int axis = 0; axis < 3; ++axis) from_camera[axis] = splat[kPosition + axis] - view.position[axis];
    const Triple point = times(view.rotation, from_camera);
    const double depth = view.sorts_by_distance ? std::sqrt(dot(point, point)) : point[2];
    if (depth <= view.near_plane) continue;
    const auto [u, v, jacobian] = view.lens ? through_lens(point, view) : through_pinhole(point, view);
    const Matrix screen = sandwich(times(jacobian, view.rotation), covariance(splat));

    const double xx = screen[0][0] + kFilterVariance, xy = screen[0][1], yy = screen[1][1] + kFilterVariance;
    const double determinant = xx * yy - xy * xy;
    double opacity = 1 / (1 + std::exp(-splat[kOpacity]));
    if (view.antialiased) {
      opacity *= std::sqrt(std::max(2.5e-5, (screen[0][0] * screen[1][1] - xy * xy) / determinant));
    }
    footprints.push_back({u, v, yy / determinant, -xy / determinant, xx / determinant, opacity, depth,
                          colour(splat, view.is_parallel ? view.rotation[2] : from_camera, view.sh_degree),
                          index});
  }
  std::ranges::sort(footprints, {},
                    [](const Footprint& splat) { return std::pair(splat.depth, splat.index); });
  return footprints;
}

// Adds the pixel with this centre to the picture.
void blend(const std::vector<Footprint>& footprints, double u, double v, const View& view, Picture& picture) {
  Pixel pixel;
  double transmittance = 1, weight_sum = 0;
  std::size_t blended = 0;
  for (const Footprint& splat : footprints) {
    const double du = wrapped(u - splat.u, view), dv = v - splat.v;
    const double power = -0.5 * (splat.xx * du * du + 2 * splat.xy * du * dv + splat.yy * dv * dv);
    if (power < kNegligiblePower) continue;
    const double unclamped = splat.opacity * std::exp(power);
    const double alpha = std::min(kMaxAlpha, unclamped);
    const double weight = alpha * transmittance;

    const bool may_skip = is_close_call(alpha, kMinAlpha);
    const bool may_stop = is_close_call(transmittance - weight, kMinTransmittance);
    if (may_skip || may_stop) pixel.doubt += weight;
    if (may_skip || may_stop || is_close_call(unclamped, kMaxAlpha)) picture.close_calls.insert(splat.index);

    if (alpha < kMinAlpha) continue;
    if (transmittance - weight < kMinTransmittance) break;
    for (int channel = 0; channel < 3; ++channel) pixel.colour[channel] += weight * splat.colour[channel];
    pixel.depth += weight * splat.depth;
    picture.weights[splat.index] += weight;
    weight_sum += weight;
    for (int side = 0; side < 2; ++side) {
      double& median = pixel.median_depths[side];
      if (median == 0 && weight_sum >= 0.49 + 0.02 * side) median = splat.depth;
    }
    transmittance -= weight;
    ++blended;
  }
  for (int channel = 0; channel < 3; ++channel)
    pixel.colour[channel] += transmittance * view.background[channel];
  pixel.alpha = 1 - transmittance;
  if (blended > 0) pixel.depth /= weight_sum;
  picture.pixels.push_back(pixel);
  picture.deepest_blend = std::max(picture.deepest_blend, blended);
}

}  // namespace

std::array<double, 16> sh_basis(const Triple& direction) {
  const auto [x, y, z] = direction;
  const double a = 0.4886025119029199, b = 1.092548430592079, c = 0.5900435899266435;
  const double d = 0.4570457994644657, e = 1.445305721320277;
  return {0.28209479177387814,
          -a * y,
          a * z,
          -a * x,
          b * x * y,
          -b * y * z,
          0.31539156525252 * (2 * z * z - x * x - y * y),
          -b * x * z,
          b / 2 * (x * x - y * y),
          -c * y * (3 * x * x - y * y),
          2 * e * x * y * z,
          -d * y * (4 * z * z - x * x - y * y),
          0.3731763325901154 * z * (2 * z * z - 3 * x * x - 3 * y * y),
          -d * x * (4 * z * z - x * x - y * y),
          e * z * (x * x - y * y),
          -c * x * (x * x - 3 * y * y)};
}

Picture render(const std::vector<Splat>& splats, const View& view) {
  const std::vector<Footprint> footprints = project(splats, view);
  Picture picture;
  picture.weights.resize(splats.size());
  for (int row = 0; row < view.height; ++row) {
    for (int column = 0; column < view.width; ++column) {
      blend(footprints, column + 0.5, row + 0.5, view, picture);
    }
  }
  return picture;
}

}  // namespace reference
