// L1 and SSIM with their gradients, in one kernel. SSIM's gradient passes through the window twice, so a
// block, which takes one channel, reads 10 pixels beyond its own. Each of the four passes gives a thread a
// short run of outputs, which share their inputs in registers.
#include <cub/block/block_reduce.cuh>

#include "backend/cuda/launch.cuh"
#include "math/ssim.h"

namespace msp::cuda {
namespace {

constexpr int kThreads = 256, kBorder = 2 * kSsimRadius;
// Inputs, then SSIM values, then the block's own pixels.
constexpr int kInputWidth = 64, kSsimWidth = kInputWidth - kBorder, kOwnWidth = kSsimWidth - kBorder;
constexpr int kSsimHeight = 32, kOwnHeight = kSsimHeight - kBorder;

constexpr int divide_up(int a, int b) { return (a + b - 1) / b; }

// Outputs for each thread, in the order of the passes.
constexpr int kInputRun = kSsimHeight / (kThreads / kInputWidth);
constexpr int kSsimRun = divide_up(kSsimWidth, kThreads / kSsimHeight);
constexpr int kSlopeRun = divide_up(kOwnWidth, kThreads / kSsimHeight);
constexpr int kOwnRun = divide_up(kOwnHeight, kThreads / kOwnWidth);

// Each pass overwrites the last. An odd width keeps rows out of each other's banks.
using Cells = float4[kSsimHeight][kInputWidth + 1];

// Output i is the mean under the window of input(i) to input(i + 10).
template <int Run, class Input>
__device__ auto blur_run(const Input& input) {
  std::array<decltype(input(0)), Run> means{};
#pragma unroll
  for (int i = 0; i < Run + kBorder; ++i) {
    const auto terms = input(i);
#pragma unroll
    for (int out = 0; out < Run; ++out) {
      if (i >= out && i - out < kSsimTaps) add_weighted(means[out], ssim_weight(i - out), terms);
    }
  }
  return means;
}

__device__ SsimSlopes<float> slopes_in(const float4& cell) { return {cell.x, cell.y, cell.z}; }

// One channel of the render and the photo, about the block's first own pixel.
struct Channel {
  ImageSize size;
  int left, top;
  const float* render;  // Every third float.
  const std::uint32_t* photo;
  int photo_shift;
  float background;

  __device__ bool holds(int x, int y) const {
    return std::uint32_t(left + x) < size.width && std::uint32_t(top + y) < size.height;
  }
  __device__ std::uint32_t index(int x, int y) const { return (top + y) * size.width + left + x; }
  __device__ float2 at(int x, int y) const {
    // Reading pixel 0 in place of one outside avoids a branch, so that a run's loads all overlap.
    const bool inside = holds(x, y);
    const std::uint32_t place = inside ? index(x, y) : 0, pixel = photo[place];
    const float2 pair{render[std::size_t{3} * place],
                      photo_channel(int(pixel >> photo_shift & 0xFF), int(pixel >> 24), background)};
    const bool counts = inside && pixel != kIgnoredBits;
    return {counts ? pair.x : 0, counts ? pair.y : 0};
  }

  __device__ bool is_ignored(int x, int y) const {
    return photo[holds(x, y) ? index(x, y) : 0] == kIgnoredBits;
  }
};

__device__ void blur_inputs_down(const Channel& image, Cells& cells) {
  const int x = int(threadIdx.x) % kInputWidth, first = int(threadIdx.x) / kInputWidth * kInputRun;
  const auto means = blur_run<kInputRun>([&](int i) {
    const float2 pair = image.at(x - kBorder, first + i - kBorder);
    return window_terms(pair.x, pair.y);
  });
#pragma unroll
  for (int i = 0; i < kInputRun; ++i)
    cells[first + i][x] = {means[i][0], means[i][1], means[i][2], means[i][3]};
}

// Leaves the slopes, then SSIM itself.
__device__ void take_ssim(const Channel& image, Cells& cells) {
  const int y = int(threadIdx.x) % kSsimHeight, first = int(threadIdx.x) / kSsimHeight * kSsimRun;
  const auto means = blur_run<kSsimRun>([&](int i) {
    const float4 cell = cells[y][::min(first + i, kInputWidth - 1)];
    return WindowMeans<float>{cell.x, cell.y, cell.z, cell.w};
  });
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kSsimRun; ++i) {
    const auto [value, slopes] = ssim(means[i]);
    const bool inside = image.holds(first + i - kSsimRadius, y - kSsimRadius);
    cells[y][first + i] = inside ? float4{slopes[0], slopes[1], slopes[2], value} : float4{};
  }
}

__device__ void blur_slopes_along(Cells& cells) {
  const int y = int(threadIdx.x) % kSsimHeight, first = int(threadIdx.x) / kSsimHeight * kSlopeRun;
  std::array<float, kSlopeRun> values{};
  const auto means = blur_run<kSlopeRun>([&](int i) {
    const float4 cell = cells[y][first + i];
    if (i >= kSsimRadius && i < kSsimRadius + kSlopeRun) values[i - kSsimRadius] = cell.w;
    return slopes_in(cell);
  });
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kSlopeRun; ++i)
    cells[y][first + i] = {means[i][0], means[i][1], means[i][2], values[i]};
}

__global__ void __launch_bounds__(kThreads, 4)
    compare_images(const __grid_constant__ Pass pass, const Rgba8* photo, float ssim_share) {
  __shared__ Cells cells;
  await_earlier_kernels();
  const int channel = int(blockIdx.x % 3);
  const Channel image{pass.size,
                      int(blockIdx.x / 3) * kOwnWidth,
                      int(blockIdx.y) * kOwnHeight,
                      &pass.colour->x + channel,
                      reinterpret_cast<const std::uint32_t*>(photo),
                      8 * channel,
                      (&pass.background.x)[channel]};
  blur_inputs_down(image, cells);
  __syncthreads();
  take_ssim(image, cells);
  __syncthreads();
  blur_slopes_along(cells);
  __syncthreads();

  const int x = int(threadIdx.x) % kOwnWidth, first = int(threadIdx.x) / kOwnWidth * kOwnRun;
  const auto row = [&](int i) { return ::min(first + i, kSsimHeight - 1); };
  const auto blurred = blur_run<kOwnRun>([&](int i) { return slopes_in(cells[row(i)][x]); });
  // No load can start before an earlier store, so all come first.
  std::array<float2, kOwnRun> pairs;
  std::array<bool, kOwnRun> ignored;
#pragma unroll
  for (int i = 0; i < kOwnRun; ++i) {
    pairs[i] = image.at(x, first + i);
    ignored[i] = image.is_ignored(x, first + i);
  }
  float loss = 0;
#pragma unroll
  for (int i = 0; i < kOwnRun; ++i) {
    if (first + i >= kOwnHeight || !image.holds(x, first + i)) continue;
    const float2 pair = pairs[i];
    (&pass.colour_gradients[image.index(x, first + i)].x)[channel] =
        ignored[i] ? 0 : channel_gradient(pair.x, pair.y, blurred[i], ssim_share);
    loss += channel_loss(pair.x, pair.y, cells[row(i + kSsimRadius)][x].w, ssim_share);
  }
  using Reduce = cub::BlockReduce<float, kThreads>;
  __shared__ Reduce::TempStorage reduce_storage;
  loss = Reduce(reduce_storage).Sum(loss);
  if (threadIdx.x == 0) atomicAdd(&pass.counters->findings.loss, loss);
}

}  // namespace

void launch_compare(const Pass& pass, const Rgba8* photo, float ssim_share, const Target& target) {
  const dim3 blocks(3 * divide_up(int(pass.size.width), kOwnWidth),
                    divide_up(int(pass.size.height), kOwnHeight));
  launch(target, compare_images, blocks, kThreads, pass, photo, ssim_share);
}

}  // namespace msp::cuda
