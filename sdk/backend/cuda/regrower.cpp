#include "backend/cuda/regrower.h"

#include <hwy/contrib/sort/vqsort.h>

#include "core/parallel.h"

namespace msp::cuda {
namespace {

constexpr const char* kMaintaining = "maintaining pages";

}  // namespace

Regrower::Regrower(Queue& queue, GpuClock& clock) : clock_(clock) {
  exchange_.fit(1);
  memory_.fit(queue, 1, 1);
}

void Regrower::survey(std::span<const RegionPages> regions, const Pruning& pruning,
                      std::span<std::vector<float>> tensions) {
  Counts counts;
  for (const RegionPages& region : regions) list({region}, counts);
  if (counts.sources == 0) return;
  Exchange& exchange = *exchange_.data();
  begin();
  launch_survey(memory_.data(), counts.sources, pruning, exchange.tensions.data(), stream_.get());
  finish("survey");
  for_each_index("surveying regions", regions.size(), [&](std::size_t index) {
    const RegrowthPlan::Region& region = exchange.plan.regions[index];
    const float* first = &exchange.tensions[std::size_t{region.first_source} * kPageSize];
    tensions[index].assign(first, first + std::size_t{region.sources} * kPageSize);
    std::erase(tensions[index], kPruned);
    hwy::Sorter()(tensions[index].data(), tensions[index].size(), hwy::SortAscending());
  });
}

void Regrower::regrow(std::span<const Regrowth> regions, const Pruning& pruning, const Halving& halving) {
  Counts counts;
  for (const Regrowth& region : regions) list(region, counts);
  if (counts.targets == 0) return;
  PageRecord* records = exchange_.data()->records.data();
  begin();
  launch_arrange(memory_.data(), counts.regions, pruning, stream_.get());
  interval_.mark("arrange", stream_.get());
  launch_refill(memory_.data(), counts.regions, counts.targets, halving, records, stream_.get());
  finish("refill");
  for (const Regrowth& region : regions) {
    std::copy_n(records, region.made.size(), region.made.begin());
    records += region.made.size();
  }
}

void Regrower::list(const Regrowth& region, Counts& counts) {
  RegrowthPlan& plan = exchange_.data()->plan;
  const auto& [records, blocks] = region.from;
  plan.regions.at(counts.regions) = {counts.sources, std::uint32_t(blocks.size()), counts.targets,
                                     std::uint32_t(region.to.size()), std::uint32_t(region.splits)};
  for (std::size_t page = 0; page < blocks.size(); ++page) {
    plan.sources.at(counts.sources++) = {blocks[page], records[page].origin, records[page].count};
  }
  for (Block block : region.to) plan.targets.at(counts.targets++) = {block, counts.regions};
  ++counts.regions;
}

void Regrower::begin() {
  check(cudaMemcpyAsync(&memory_.data()->plan, &exchange_.data()->plan, sizeof(RegrowthPlan),
                        cudaMemcpyHostToDevice, stream_.get()),
        kMaintaining);
  interval_.begin(stream_.get());
}

void Regrower::finish(const char* name) {
  interval_.end(name, stream_.get());
  check(cudaStreamSynchronize(stream_.get()), kMaintaining);
  check(cudaGetLastError(), kMaintaining);
  seconds_ += interval_.account(clock_, GpuRow::maintenance);
}

}  // namespace msp::cuda
