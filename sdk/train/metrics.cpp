#include "train/metrics.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "math/ssim.h"

namespace msp {
namespace {

constexpr std::size_t kChannels = 3;
static_assert(kSsimWindow == kSsimTaps);

// The sum of SSIM over the windows whose top row starts at `a` and `b`. Rows hold `stride` values.
double ssim_row_sum(const float* a, const float* b, std::size_t stride) {
  const auto blur = [&](auto moment) {
    std::vector<float> columns(stride), means(stride - (kSsimWindow - 1) * kChannels);
    for (std::size_t tap = 0; tap < kSsimWindow; ++tap) {
      const float weight = ssim_weight(int(tap)), *row_a = a + tap * stride, *row_b = b + tap * stride;
      for (std::size_t i = 0; i < stride; ++i) columns[i] += weight * moment(row_a[i], row_b[i]);
    }
    for (std::size_t tap = 0; tap < kSsimWindow; ++tap) {
      const float weight = ssim_weight(int(tap));
      for (std::size_t i = 0; i < means.size(); ++i) means[i] += weight * columns[i + tap * kChannels];
    }
    return means;
  };
  const std::vector<float> mean_a = blur([](float x, float) { return x; });
  const std::vector<float> mean_b = blur([](float, float y) { return y; });
  const std::vector<float> squares = blur([](float x, float y) { return x * x + y * y; });
  const std::vector<float> products = blur([](float x, float y) { return x * y; });
  double sum = 0;
  for (std::size_t i = 0; i < mean_a.size(); ++i) {
    sum += ssim<float>({mean_a[i], mean_b[i], squares[i], products[i]}).value;
  }
  return sum;
}

// The same whatever the number of threads.
double sum_rows(std::size_t rows, const std::function<double(std::size_t row)>& row_sum) {
  return tbb::parallel_deterministic_reduce(
      tbb::blocked_range<std::size_t>(0, rows, 8), 0.0,
      [&](const tbb::blocked_range<std::size_t>& range, double sum) {
        for (std::size_t row = range.begin(); row < range.end(); ++row) sum += row_sum(row);
        return sum;
      },
      std::plus());
}

}  // namespace

Score score_images(std::span<const float> a, std::span<const float> b, ImageSize size) {
  const std::size_t stride = size.width * kChannels;
  const double squared_error = sum_rows(size.height, [&](std::size_t row) {
    double sum = 0;
    for (std::size_t i = row * stride; i < (row + 1) * stride; ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
  });
  const std::size_t rows = size.height - (kSsimWindow - 1), columns = size.width - (kSsimWindow - 1);
  const double ssim = sum_rows(
      rows, [&](std::size_t row) { return ssim_row_sum(&a[row * stride], &b[row * stride], stride); });
  return {.psnr = std::min(10 * std::log10(double(stride * size.height) / squared_error), kMaxPsnr),
          .ssim = ssim / double(rows * columns * kChannels)};
}

}  // namespace msp
