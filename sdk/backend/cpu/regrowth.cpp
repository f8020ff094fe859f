#include "backend/cpu/regrowth.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <functional>

#include "core/prefetch.h"
#include "scene/paging.h"

namespace msp::cpu {
namespace {

// Where a splat of a new page comes from.
struct Origin {
  std::uint16_t source = 0;  // Its lane, counting through the region's old pages.
  std::int16_t side = 0;     // As in settle().
  float tension = 0;
};

// The source of lanes that hold no splat.
constexpr std::uint16_t kUnusedLane = kSplatsPerTile;

std::vector<Origin> survivors(const RegionPages& region, const Pruning& pruning) {
  std::vector<Origin> found;
  found.reserve(region.records.size() * kPageSize);
  for (std::size_t index = 0; index < region.records.size(); ++index) {
    for (std::uint32_t lane = 0; lane < region.records[index].count; ++lane) {
      const float tension = surviving_tension(state_of(region.blocks[index]), lane, pruning);
      if (tension != kPruned) found.push_back({std::uint16_t(index * kPageSize + lane), 0, tension});
    }
  }
  return found;
}

// Keeps their order, in which neighbours lie together.
std::vector<Origin> with_tensest_halved(std::span<const Origin> splats, std::size_t splits) {
  std::vector<std::pair<float, std::uint32_t>> ranking(splats.size());
  for (std::uint32_t index = 0; index < splats.size(); ++index)
    ranking[index] = {splats[index].tension, index};
  std::ranges::nth_element(ranking, ranking.begin() + std::ptrdiff_t(splits), std::greater());
  std::vector<bool> is_split(splats.size());
  for (const auto& [tension, index] : std::span(ranking).first(splits)) is_split[index] = true;

  std::vector<Origin> result;
  result.reserve(splats.size() + splits);
  for (std::size_t index = 0; index < splats.size(); ++index) {
    result.push_back(splats[index]);
    if (!is_split[index]) continue;
    result.back().side = -1;
    result.emplace_back(splats[index]).side = 1;
  }
  return result;
}

template <class T>
void reorder(std::span<T> values, std::span<const std::uint32_t> order) {
  const std::vector<T> before(values.begin(), values.end());
  std::ranges::transform(order, values.begin(), [&](std::uint32_t index) { return before[index]; });
}

// `rows_of` picks the same rows of any page. One row of the whole region fits the nearest cache, and no
// processor foresees the next, since it lies in so many pages.
template <class RowsOf>
void gather(std::span<const Block> from, std::span<const std::uint16_t> sources, std::span<const Block> to,
            std::size_t rows, const RowsOf& rows_of) {
  using Value = std::decay_t<decltype(rows_of(state_of(from[0]))[0][0])>;
  const auto lanes_of = [&](Block block, std::size_t row) {
    auto& page_rows = rows_of(state_of(block));
    if (row + 1 < rows) prefetch(std::span<const Value>(page_rows[row + 1]));
    return page_rows[row].data();
  };
  std::array<Value, kUnusedLane + 1> joined;
  joined[kUnusedLane] = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t page = 0; page < from.size(); ++page) {
      std::copy_n(lanes_of(from[page], row), kPageSize, &joined[page * kPageSize]);
    }
    for (std::size_t page = 0; page < to.size(); ++page) {
      Value* lanes = lanes_of(to[page], row);
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kPageSize; ++lane)
        lanes[lane] = joined[sources[page * kPageSize + lane]];
    }
  }
}

void copy_splats(std::span<const Block> from, std::span<const Origin> splats, std::span<const Block> to) {
  std::vector<std::uint16_t> sources(to.size() * kPageSize, kUnusedLane);
  std::ranges::transform(splats, sources.begin(), &Origin::source);
  gather(from, sources, to, row::higher_sh, [](PackedState& page) -> auto& { return page.core; });
  gather(from, sources, to, row::end - row::higher_sh,
         [](PackedState& page) -> auto& { return page.halves; });
  gather(from, sources, to, optimiser_row::views, [](PackedState& page) -> auto& { return page.optimiser; });
}

PageRecord finish_page(std::span<const Origin> splats, std::span<const Placement> placements,
                       const Halving& halving, PackedState& page) {
  Gathering all;
  for (const Placement& placement : placements) all.include(placement);
  const Vec3d origin = page_origin(all.centres);
  std::fill(page.optimiser.begin() + optimiser_row::views, page.optimiser.end(), Row{});
  for (std::uint32_t lane = 0; lane < splats.size(); ++lane) {
    settle(page, lane, cast<float>(placements[lane].position - origin), splats[lane].side, halving);
    if (splats[lane].side == 0) continue;
    for (Row& lanes : page.optimiser) lanes[lane] = 0;
  }
  return {.count = std::uint32_t(splats.size()), .origin = origin, .bound = all.bound_about(origin)};
}

}  // namespace

std::vector<float> surviving_tensions(const RegionPages& region, const Pruning& pruning) {
  const std::vector<Origin> splats = survivors(region, pruning);
  std::vector<float> tensions(splats.size());
  std::ranges::transform(splats, tensions.begin(), &Origin::tension);
  hwy::Sorter()(tensions.data(), tensions.size(), hwy::SortAscending());
  return tensions;
}

void regrow(const Regrowth& regrowth, const Pruning& pruning, const Halving& halving) {
  const RegionPages& from = regrowth.from;
  std::vector<Origin> splats = with_tensest_halved(survivors(from, pruning), regrowth.splits);
  std::vector<Placement> placements(splats.size());
  std::ranges::transform(splats, placements.begin(), [&](const Origin& splat) {
    const std::size_t page = splat.source / kPageSize;
    return placement_of(*from.blocks[page], from.records[page].origin, splat.source % kPageSize);
  });
  const auto arrange = [&](std::size_t first, std::span<const std::uint32_t> order) {
    reorder(std::span(splats).subspan(first, order.size()), order);
    reorder(std::span(placements).subspan(first, order.size()), order);
  };
  const std::size_t cut = second_region_start(regrowth.to.size()) * kPageSize;
  if (cut > 0) {
    arrange(0, cut_order(placements, cut));
    arrange(0, page_order(std::span(placements).first(cut)));
  }
  arrange(cut, page_order(std::span(placements).subspan(cut)));

  copy_splats(from.blocks, splats, regrowth.to);
  for (std::size_t page = 0; page < regrowth.to.size(); ++page) {
    const std::size_t first = page * kPageSize,
                      count = std::min<std::size_t>(kPageSize, splats.size() - first);
    regrowth.made[page] =
        finish_page(std::span(splats).subspan(first, count), std::span(placements).subspan(first, count),
                    halving, state_of(regrowth.to[page]));
  }
}

}  // namespace msp::cpu
