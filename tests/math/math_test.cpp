// The shared maths, in double, where finite differences can judge it far more finely than on a device.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "backend/scenes.h"
#include "math/blend.h"
#include "math/projection.h"
#include "math/spherical_harmonics.h"
#include "math/ssim.h"

namespace msp::test {
namespace {

// Checks `slope` against the derivative of f() by `input`.
template <class Function>
testing::AssertionResult is_slope(double slope, double& input, const Function& f) {
  constexpr double kStep = 1e-6;
  const double original = input;
  input = original + kStep;
  const double above = f();
  input = original - kStep;
  const double expected = (above - f()) / (2 * kStep);
  input = original;
  if (std::abs(slope - expected) <= 1e-6 * (1 + std::abs(expected))) return testing::AssertionSuccess();
  return testing::AssertionFailure() << slope << ", but finite differences give " << expected;
}

Vec3d random_vector(Random& random, Range range) {
  return {random.in(range), random.in(range), random.in(range)};
}

TEST(SphericalHarmonics, AreOrthonormalAndAgreeWithTheReference) {
  constexpr int kPoints = 20000;
  std::array<ShValues<double>, 16> products{};
  for (int i = 0; i < kPoints; ++i) {
    // A Fibonacci lattice covers the sphere evenly.
    const double z = 1 - (2 * i + 1.0) / kPoints, angle = 2 * std::numbers::pi * std::numbers::phi * i;
    const Vec3d d{std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
    const ShValues<double> basis = sh_basis(d), expected = reference::sh_basis({d.x, d.y, d.z});
    for (int j = 0; j < 16; ++j) {
      ASSERT_NEAR(basis[j], expected[j], 1e-14) << j;
      for (int k = 0; k < 16; ++k) products[j][k] += basis[j] * basis[k] * 4 * std::numbers::pi / kPoints;
    }
  }
  for (int j = 0; j < 16; ++j) {
    for (int k = 0; k < 16; ++k) EXPECT_NEAR(products[j][k], j == k, 1e-4) << j << " with " << k;
  }
}

TEST(SphericalHarmonics, GradientsMatchFiniteDifferences) {
  Random random(1);
  for (int trial = 0; trial < 64; ++trial) {
    Vec3d position = random_vector(random, {-3, 3});
    ShValues<double> chosen{};
    chosen[trial % 16] = 1;
    const Vec3d gradient = sh_basis_backward(normalised(position), length(position), chosen);
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_TRUE(is_slope(gradient[axis], position[axis],
                           [&] { return sh_basis(normalised(position))[trial % 16]; }))
          << "coefficient " << trial % 16;
    }
  }
}

TEST(Projection, GradientsOfLogAlphaMatchFiniteDifferences) {
  const Camera camera = camera_of(oblique_view(64, 48));
  const auto lens = std::get<Pinhole<double>>(Optics({60, 70, 45, 20}, camera.size).projector<double>({}));
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    // Many lie beyond the guard band, and some are small enough for the floor of the anti-aliasing factor.
    const Vec3d axis = random_vector(random, {-1, 1});
    Ellipsoid<double> splat{(random_vector(random, {-2, 2}) + Vec3d{0, 0, 3}) * camera.pose.rotation,
                            random_vector(random, {-9, 0}),
                            random.in({-3, 3}),
                            {random.in({-1, 1}), axis.x, axis.y, axis.z}};
    const auto project = [&] { return Projection(splat, lens, camera.pose.rotation, trial % 2 == 1); };
    const Footprint<double> start = project().footprint();
    const double t = random.in({-1.5, 1.5}), s = random.in({-1.5, 1.5});
    const double y = start.v + s / start.c, x = start.u + (t - start.b * s / start.c) / start.a;
    const auto log_alpha = [&] {
      const Footprint<double> f = project().footprint();
      return kLn2 *
             (f.log2_opacity - std::pow(f.a * (x - f.u) + f.b * (y - f.v), 2) - std::pow(f.c * (y - f.v), 2));
    };
    const Ellipsoid<double> d = project().backward({1, t, s, t * t, t * s, s * s});
    SCOPED_TRACE(trial);
    EXPECT_TRUE(is_slope(d.opacity, splat.opacity, log_alpha));
    for (int i = 0; i < 3; ++i) {
      EXPECT_TRUE(is_slope(d.position[i], splat.position[i], log_alpha));
      EXPECT_TRUE(is_slope(d.log_scale[i], splat.log_scale[i], log_alpha));
    }
    for (const auto part : {&Quat<double>::w, &Quat<double>::x, &Quat<double>::y, &Quat<double>::z}) {
      EXPECT_TRUE(is_slope(d.rotation.*part, splat.rotation.*part, log_alpha));
    }
  }
}

TEST(Footprint, TouchesEveryTileThatItDrawsAndFewOthers) {
  constexpr ImageSize kSize{96, 80};
  Random random(1);
  int drawn_tiles = 0, touched_tiles = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const auto draw = [&](Range range) { return float(random.in(range)); };
    const float a = std::exp(draw({-3, 0.4}));
    const Footprint<float> f{draw({-10, 106}),  draw({-10, 90}),         a,
                             a * draw({-2, 2}), std::exp(draw({-4, 0})), draw({-7, 0})};
    const Rectangle bounds = pixel_bounds(f, kSize);
    for (int tile = 0; tile < 30; ++tile) {
      const int left = tile % 6 * 16, top = tile / 6 * 16;
      bool drawn = false;
      for (int pixel = 0; pixel < 256; ++pixel) {
        const int x = left + pixel % 16, y = top + pixel / 16;
        const double dx = x + 0.5 - f.u, dy = y + 0.5 - f.v;
        if (255 * std::exp2(f.log2_opacity - std::pow(f.a * dx + f.b * dy, 2) - std::pow(f.c * dy, 2)) < 1)
          continue;
        drawn = true;
        ASSERT_TRUE(x >= bounds.left && x <= bounds.right && y >= bounds.top && y <= bounds.bottom) << trial;
      }
      const bool touched = touches(f, left, top, 16);
      ASSERT_TRUE(touched || !drawn) << "trial " << trial << ", tile " << tile;
      drawn_tiles += int(drawn);
      touched_tiles += int(touched);
    }
  }
  EXPECT_LT(touched_tiles, 1.05 * drawn_tiles);
}

TEST(Blend, GradientsMatchFiniteDifferencesThroughSkippedClampedAndUndrawnLayers) {
  std::vector<double> log_alphas;
  for (const double alpha : {0.3, 0.001, 0.6, 0.995, 0.5, 0.98, 0.2}) log_alphas.push_back(std::log(alpha));
  const std::vector shades{0.7, 5.0, -1.2, 0.4, 30.0, 50.0, 90.0};
  const auto blend = [&] {
    double transmittance = 1, sum = 0;
    for (std::size_t i = 0; i < shades.size(); ++i)
      sum += shades[i] * add_layer(alpha_of(log_alphas[i] / kLn2), transmittance).weight;
    return sum;
  };
  double transmittance = 1, behind = blend();
  EXPECT_NEAR(behind, 0.3 * 0.7 - 0.42 * 1.2 + 0.28 * 0.99 * 0.4 + 0.0014 * 30, 1e-12);
  for (std::size_t i = 0; i < shades.size(); ++i) {
    const double slope =
        layer_backward(add_layer(alpha_of(log_alphas[i] / kLn2), transmittance), shades[i], behind);
    EXPECT_TRUE(is_slope(slope, log_alphas[i], blend)) << "layer " << i;
  }
}

TEST(Ssim, SlopesMatchFiniteDifferences) {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    const double x = random.in({0, 1.2}), y = random.in({0, 1}), variances = random.in({0.001, 0.1});
    WindowMeans<double> mean{x, y, x * x + y * y + variances, x * y + variances * random.in({-0.5, 0.5})};
    const SsimSlopes<double> slopes = ssim(mean).slopes;
    const auto value = [&] { return ssim(mean).value; };
    EXPECT_TRUE(is_slope(slopes[0], mean[0], value));
    EXPECT_TRUE(is_slope(slopes[1], mean[2], value));
    EXPECT_TRUE(is_slope(slopes[2], mean[3], value));
  }
}

}  // namespace
}  // namespace msp::test
