#include <gtest/gtest.h>

#include "math/camera.h"
#include "math/projection.h"

namespace msp {
namespace {

TEST(Flow, GradientsThroughAShutterMatchFiniteDifferencesToTheOrderOfASplatsSize) {
  const auto lens =
      std::get<Pinhole<double>>(Optics({500, 500, 320, 240}, {640, 480}).projector<double>({{640, 480}}));
  const Flow flow{true, -0.015F, 0, 0.03F / 480, 0.02F, 0.002F, {20, 1, 3}, {0.1F, 0.5F, -0.2F}};
  using Numbers = std::array<double, 11>;
  const Numbers numbers{1, 1.5, 6, -3.5, -4, -3, 0.5, 0.9, 0.2, -0.3, 0.4};
  for (const bool antialiased : {false, true}) {
    const auto projected = [&](const Numbers& n) {
      return Projection<double, Pinhole<double>>(std::bit_cast<Ellipsoid<double>>(n), lens, {}, antialiased,
                                                 0, flow);
    };
    // The loss is ln alpha at one pixel.
    const double x = projected(numbers).footprint().u + 4, y = projected(numbers).footprint().v - 3;
    const auto terms = [&](const Numbers& n) {
      const Footprint<double> f = projected(n).footprint();
      const double t = f.a * (x - f.u) + f.b * (y - f.v), s = f.c * (y - f.v);
      return std::array{(f.log2_opacity - t * t - s * s) * kLn2, t, s};
    };
    const auto [loss, t, s] = terms(numbers);
    const auto found = std::bit_cast<Numbers>(projected(numbers).backward({1, t, s, t * t, t * s, s * s}));
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      Numbers above = numbers;
      above[i] += 1e-7;
      EXPECT_NEAR(found[i], (terms(above)[0] - loss) / 1e-7,
                  i < 3 ? 0.01 * std::hypot(found[0], found[1]) : 1e-4)
          << i;
    }
  }
}

}  // namespace
}  // namespace msp
