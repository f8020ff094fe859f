// Retouching the photo in place, with a warp for each cell.
#include "backend/cuda/block_sum.cuh"
#include "backend/cuda/launch.cuh"

namespace msp::cuda {
namespace {

constexpr int kThreads = 256, kCellsPerBlock = kThreads / 32;

struct Cell {
  std::uint32_t index, column, row;

  explicit __device__ Cell(const RetouchPlan& plan)
      : index(blockIdx.x * kCellsPerBlock + threadIdx.x / 32),
        column(index % plan.cells.width),
        row(index / plan.cells.width) {}

  // Calls visit(index in the window) for this lane's share. A cell past the last has none.
  template <class Visit>
  __device__ void for_each_pixel(std::uint32_t side, ImageSize size, const Visit& visit) const {
    for (std::uint32_t place = threadIdx.x % 32; place < side * side; place += 32) {
      const std::uint32_t x = column * side + place % side, y = row * side + place / side;
      if (x < size.width && y < size.height) visit(y * size.width + x);
    }
  }
};

__global__ void __launch_bounds__(kThreads)
    retouch_cells(const __grid_constant__ Pass pass, const __grid_constant__ RetouchPlan plan, Rgba8* photo) {
  __shared__ std::uint8_t levels[3][256];
  for (int channel = 0; channel < 3; ++channel)
    levels[channel][threadIdx.x] = plan.levels[channel][threadIdx.x];
  __syncthreads();
  await_earlier_kernels();
  const Cell cell(plan);
  CellSums sums;
  auto* words = reinterpret_cast<std::uint32_t*>(photo);
  cell.for_each_pixel(plan.cell_side, pass.size, [&](std::uint32_t index) {
    auto pixel = ::cuda::std::bit_cast<Rgba8>(words[index]);
    sums.add(pixel, pass.colour[index], pass.background,
             [&](int channel, int level) { return levels[channel][level]; });
    words[index] = ::cuda::std::bit_cast<std::uint32_t>(pixel);
  });
  PhotoFit fit;
  const bool is_outlier = warp_sum(sums).judge(plan.outlier_misfit, fit);
  if (threadIdx.x % 32 == 0 && cell.row < plan.cells.height) pass.outliers[cell.index] = is_outlier ? 1 : 0;
  add_warps<kThreads>(fit, &pass.counters->findings.photo);
}

__global__ void __launch_bounds__(kThreads)
    ignore_outliers(const __grid_constant__ Pass pass, const __grid_constant__ RetouchPlan plan,
                    Rgba8* photo) {
  await_earlier_kernels();
  const Cell cell(plan);
  if (!is_among_outliers(pass.outliers, plan.cells, cell.column, cell.row)) return;
  cell.for_each_pixel(plan.cell_side, pass.size, [&](std::uint32_t index) {
    reinterpret_cast<std::uint32_t*>(photo)[index] = kIgnoredBits;
  });
}

}  // namespace

void launch_retouch(const Pass& pass, Rgba8* photo, const RetouchPlan& plan, const Target& target) {
  static_assert(kThreads == 256, "each thread copies one level");
  const std::uint32_t blocks = (plan.cells.width * plan.cells.height - 1) / kCellsPerBlock + 1;
  launch(target, retouch_cells, blocks, kThreads, pass, plan, photo);
  if (plan.outlier_misfit < HUGE_VALF) launch(target, ignore_outliers, blocks, kThreads, pass, plan, photo);
}

}  // namespace msp::cuda
