#include "train/metrics.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "core/parallel.h"
#include "math/ssim.h"

namespace msp {
namespace {

constexpr std::size_t kChannels = 3;
static_assert(kSsimWindow == kSsimTaps);
constexpr std::size_t kWindowReach = (kSsimWindow - 1) * kChannels;
constexpr std::size_t kRun = 512;

// The sum of SSIM over `count` windows, up to kRun, whose top left values start at `a` and `b`. Rows hold
// `stride` values. The loops vectorise because they write to local arrays, one for each term.
double ssim_run_sum(const float* a, const float* b, std::size_t stride, std::size_t count) {
  std::array<std::array<float, kRun + kWindowReach>, 4> columns;
  for (std::size_t i = 0; i < count + kWindowReach; ++i) {
    WindowMeans<float> sums{};
#pragma GCC unroll kSsimTaps
    for (int tap = 0; tap < kSsimTaps; ++tap) {
      add_weighted(sums, ssim_weight(tap), window_terms(a[tap * stride + i], b[tap * stride + i]));
    }
    for (std::size_t term = 0; term < sums.size(); ++term) columns[term][i] = sums[term];
  }
  std::array<float, kRun> values;
  for (std::size_t i = 0; i < count; ++i) {
    WindowMeans<float> means{};
#pragma GCC unroll kSsimTaps
    for (int tap = 0; tap < kSsimTaps; ++tap) {
      const std::size_t at = i + tap * kChannels;
      add_weighted(means, ssim_weight(tap), {columns[0][at], columns[1][at], columns[2][at], columns[3][at]});
    }
    values[i] = ssim(means).value;
  }
  return std::accumulate(values.begin(), values.begin() + count, 0.0);
}

double ssim_row_sum(const float* a, const float* b, std::size_t stride) {
  const std::size_t windows = stride - kWindowReach;
  double sum = 0;
  for (std::size_t first = 0; first < windows; first += kRun) {
    sum += ssim_run_sum(a + first, b + first, stride, std::min(kRun, windows - first));
  }
  return sum;
}

// The same whatever the number of threads.
double sum_rows(std::size_t rows, const std::function<double(std::size_t row)>& row_sum) {
  std::vector<double> sums(rows);
  for_each_index("scoring rows", rows, [&](std::size_t row) { sums[row] = row_sum(row); });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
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
