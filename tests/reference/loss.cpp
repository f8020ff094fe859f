#include "reference/loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reference {
namespace {

constexpr int kWindowRadius = 5;
constexpr double kWindowSigma = 1.5;
constexpr double kC1 = 0.01 * 0.01, kC2 = 0.03 * 0.03;

// x, y, x^2, y^2 and xy.
using Moments = std::array<double, 5>;

std::vector<double> window() {
  std::vector<double> taps;
  for (int offset = -kWindowRadius; offset <= kWindowRadius; ++offset) {
    taps.push_back(std::exp(-offset * offset / (2 * kWindowSigma * kWindowSigma)));
  }
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= sum;
  return taps;
}

// Blurs along the rows, and returns the result transposed. Two calls blur both ways.
std::vector<Moments> blur_and_transpose(const std::vector<Moments>& image, int width, int height) {
  static const std::vector<double> taps = window();
  std::vector<Moments> result(image.size());
  for (int row = 0; row < height; ++row) {
    for (int column = 0; column < width; ++column) {
      Moments sum{};
      const int last = std::min(column + kWindowRadius, width - 1);
      for (int from = std::max(column - kWindowRadius, 0); from <= last; ++from) {
        const double tap = taps[from - column + kWindowRadius];
        for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += tap * image[row * width + from][i];
      }
      result[column * height + row] = sum;
    }
  }
  return result;
}

double ssim(const Moments& means) {
  const auto [x, y, xx, yy, xy] = means;
  const double variances = (xx - x * x) + (yy - y * y), covariance = xy - x * y;
  return (2 * x * y + kC1) / (x * x + y * y + kC1) * (2 * covariance + kC2) / (variances + kC2);
}

}  // namespace

std::vector<double> pixel_losses(const Picture& picture, const Photo& photo, const View& view,
                                 double ssim_share) {
  std::vector<double> losses(picture.pixels.size());
  for (int channel = 0; channel < 3; ++channel) {
    std::vector<Moments> moments(losses.size());
    for (std::size_t i = 0; i < losses.size(); ++i) {
      const bool is_masked = photo[i][0] == 1 && photo[i][3] == 0;
      const double x = is_masked ? 0 : picture.pixels[i].colour[channel];
      const double y = is_masked ? 0 : photo[i][channel] + (1 - photo[i][3]) * view.background[channel];
      moments[i] = {x, y, x * x, y * y, x * y};
      losses[i] += (1 - ssim_share) * std::abs(x - y) / 3;
    }
    moments =
        blur_and_transpose(blur_and_transpose(moments, view.width, view.height), view.height, view.width);
    for (std::size_t i = 0; i < losses.size(); ++i) losses[i] += ssim_share * (1 - ssim(moments[i])) / 3;
  }
  return losses;
}

double loss(const std::vector<Splat>& splats, const Photo& photo, const View& view, double ssim_share) {
  const std::vector<double> losses = pixel_losses(render(splats, view), photo, view, ssim_share);
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

std::vector<Splat> gradients(std::vector<Splat> splats, const Photo& photo, const View& view,
                             double ssim_share) {
  // About 5e-7, and exact when added to a coordinate of ten million.
  constexpr double kStep = 0x1p-21;
  std::vector<Splat> result(splats.size());
  for (std::size_t index = 0; index < splats.size(); ++index) {
    for (int parameter = 0; parameter < parameter_count(view.sh_degree); ++parameter) {
      double& value = splats[index][parameter];
      const double original = value;
      value = original + kStep;
      const double above = loss(splats, photo, view, ssim_share);
      value = original - kStep;
      const double below = loss(splats, photo, view, ssim_share);
      value = original;
      result[index][parameter] = (above - below) / (2 * kStep);
    }
  }
  return result;
}

}  // namespace reference
