#include "train/metrics.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace msp {
namespace {

using Values = std::vector<float>;

// The definition, one window at a time.
double plain_ssim(const Values& a, const Values& b, ImageSize size) {
  double total = 0;
  for (std::size_t top = 0; top + 11 <= size.height; ++top) {
    for (std::size_t start = 0; start + 30 < 3 * size.width; ++start) {
      const auto mean = [&](auto term) {
        double sum = 0, weights = 0;
        for (int y = 0; y < 11; ++y) {
          for (int x = 0; x < 11; ++x) {
            const double weight = std::exp(-((x - 5) * (x - 5) + (y - 5) * (y - 5)) / 4.5);
            const std::size_t index = 3 * ((top + y) * size.width + x) + start;
            sum += weight * term(a[index], b[index]);
            weights += weight;
          }
        }
        return sum / weights;
      };
      const double ma = mean([](double p, double) { return p; }),
                   mb = mean([](double, double q) { return q; });
      const double covariance = mean([&](double p, double q) { return (p - ma) * (q - mb); });
      const double variances =
          mean([&](double p, double q) { return std::pow(p - ma, 2) + std::pow(q - mb, 2); });
      total +=
          (2 * ma * mb + 1e-4) / (ma * ma + mb * mb + 1e-4) * (2 * covariance + 9e-4) / (variances + 9e-4);
    }
  }
  return total / (3.0 * (size.width - 10) * (size.height - 10));
}

TEST(Metrics, FlatImagesGiveTheClosedForms) {
  const Score score = score_images(Values(3 * 20 * 15, 0.25F), Values(3 * 20 * 15, 0.35F), {20, 15});
  EXPECT_NEAR(score.psnr, 20, 1e-5);
  // Padding would lower this along the border.
  EXPECT_NEAR(score.ssim, (2 * 0.25 * 0.35 + 1e-4) / (0.25 * 0.25 + 0.35 * 0.35 + 1e-4), 2e-4);
}

TEST(Metrics, NoisyImagesAgreeWithTheDefinitions) {
  std::mt19937 random(3);
  std::uniform_real_distribution<float> unit(0, 1);
  for (const ImageSize size : {ImageSize{11, 11}, ImageSize{37, 12}, ImageSize{13, 45}, ImageSize{400, 11}}) {
    Values a(3 * size.width * size.height), b(a.size());
    double squared_error = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
      a[i] = unit(random) * float(1 + i % 3) / 3;
      b[i] = 0.6F * a[i] + 0.4F * unit(random);
      squared_error += std::pow(double(a[i]) - b[i], 2);
    }
    const Score score = score_images(a, b, size);
    EXPECT_NEAR(score.psnr, -10 * std::log10(squared_error / double(a.size())), 1e-5);
    EXPECT_NEAR(score.ssim, plain_ssim(a, b, size), 1e-5);
    EXPECT_EQ(score_images(a, a, size).psnr, 100);
    EXPECT_NEAR(score_images(a, a, size).ssim, 1, 1e-6);
  }
}

}  // namespace
}  // namespace msp
