#include <cub/block/block_reduce.cuh>

#include "backend/cuda/regrowth_kernels.h"

namespace msp::cuda {
namespace {

__global__ void __launch_bounds__(kPageSize)
    survey_pages(const RegrowthMemory* memory, const Pruning pruning, float* tensions) {
  const RegrowthPlan::Source source = memory->plan.sources[blockIdx.x];
  tensions[blockIdx.x * kPageSize + threadIdx.x] =
      threadIdx.x < source.count ? surviving_tension(state_of(source.block), threadIdx.x, pruning) : kPruned;
}

constexpr int kSplatRows = row::end, kStateRows = kSplatRows + optimiser_row::count;

// Which splats keep their value of a row. The others get 0.
enum class Heirs : std::uint8_t { all, unsplit, none };

// `row_of` picks the same row of any page. `joined` has room for it in every old page.
template <class Lanes, class RowOf>
__device__ void gather(const RegrowthMemory& memory, Heirs heirs, uint4* joined, const RowOf& row_of) {
  using Value = typename Lanes::value_type;
  constexpr std::uint32_t kPieces = sizeof(Lanes) / sizeof(uint4);
  const RegrowthPlan::Region region = memory.plan.regions[blockIdx.y];
  const std::uint32_t pieces = heirs == Heirs::none ? 0 : region.sources * kPieces;
#pragma unroll 4
  for (std::uint32_t piece = threadIdx.x; piece < pieces; piece += kPageSize) {
    const Lanes& lanes = row_of(state_of(memory.plan.sources[region.first_source + piece / kPieces].block));
    joined[piece] = __ldcs(reinterpret_cast<const uint4*>(&lanes) + piece % kPieces);
  }
  __syncthreads();
#pragma unroll 4
  for (std::uint32_t page = region.first_target; page < region.first_target + region.targets; ++page) {
    const Origin origin = memory.origins[page * kPageSize + threadIdx.x];
    const bool inherits = origin.source != kUnusedLane &&
                          (heirs == Heirs::all || (heirs == Heirs::unsplit && origin.side == 0));
    row_of(state_of(memory.plan.targets[page].block))[threadIdx.x] =
        inherits ? reinterpret_cast<const Value*>(joined)[origin.source] : Value{};
  }
}

// A block for each row of each region.
__global__ void __launch_bounds__(kPageSize) gather_rows(const RegrowthMemory* __restrict__ memory) {
  __shared__ uint4 joined[kPagesPerTile * sizeof(Row) / sizeof(uint4)];
  const int r = int(blockIdx.x);
  if (r < row::higher_sh) {
    gather<Row>(*memory, Heirs::all, joined, [r](PackedState& page) -> Row& { return page.core[r]; });
  } else if (r < kSplatRows) {
    gather<HalfRow>(*memory, Heirs::all, joined,
                    [r](PackedState& page) -> HalfRow& { return page.halves[r - row::higher_sh]; });
  } else {
    gather<Row>(*memory, r - kSplatRows < optimiser_row::views ? Heirs::unsplit : Heirs::none, joined,
                [r](PackedState& page) -> Row& { return page.optimiser[r - kSplatRows]; });
  }
}

// Positions are still from the origins of the pages that they came from.
__global__ void __launch_bounds__(kPageSize)
    finish_pages(const RegrowthMemory* memory, const Halving halving, PageRecord* records) {
  using Reduce = cub::BlockReduce<Gathering, kPageSize>;
  __shared__ Reduce::TempStorage reduce_storage;
  __shared__ cub::Uninitialized<Vec3d> new_origin;
  const RegrowthPlan& plan = memory->plan;
  const RegrowthPlan::Target target = plan.targets[blockIdx.x];
  const Origin origin = memory->origins[blockIdx.x * kPageSize + threadIdx.x];
  const bool is_used = origin.source != kUnusedLane;
  Placement splat;
  Gathering splats;
  if (is_used) {
    const std::uint32_t source = plan.regions[target.region].first_source + origin.source / kPageSize;
    splat = placement_of(*target.block, plan.sources[source].origin, threadIdx.x);
    splats.include(splat);
  }
  const int count = __syncthreads_count(int(is_used));
  splats = Reduce(reduce_storage).Reduce(splats, [](Gathering some, const Gathering& more) {
    some.include(more);
    return some;
  });
  if (threadIdx.x == 0) {
    const Vec3d at = new_origin.Alias() = page_origin(splats.centres);
    records[blockIdx.x] = {0, std::uint32_t(count), at, splats.bound_about(at)};
  }
  __syncthreads();
  if (is_used) {
    settle(*target.block, threadIdx.x, cast<float>(splat.position - new_origin.Alias()), origin.side,
           halving);
  }
}

}  // namespace

void launch_survey(const RegrowthMemory* memory, std::size_t sources, const Pruning& pruning, float* tensions,
                   cudaStream_t stream) {
  survey_pages<<<sources, kPageSize, 0, stream>>>(memory, pruning, tensions);
}

void launch_refill(const RegrowthMemory* memory, std::size_t regions, std::size_t targets,
                   const Halving& halving, PageRecord* records, cudaStream_t stream) {
  gather_rows<<<dim3(kStateRows, regions), kPageSize, 0, stream>>>(memory);
  finish_pages<<<targets, kPageSize, 0, stream>>>(memory, halving, records);
}

}  // namespace msp::cuda
