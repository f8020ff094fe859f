#include "train/regrowth.h"

#include <algorithm>
#include <functional>

#include "scene/paging.h"
#include "train/recipe.h"

namespace msp {
namespace {

// Slack, as a share of the page's size and in sigmas of its largest splat; and how far that may swell, as a
// log.
constexpr float kSlackOfSize = 0.25F, kSlackInSigmas = 3, kLogSwell = 0.7F;

// Where a splat of a new page comes from.
struct Origin {
  std::uint16_t source = 0;  // Its lane, counting through the region's old pages.
  std::int16_t side = 0;     // 0 for the splat as it is; -1 or 1 for a half of it.
  float tension = 0;
};

// The source of lanes that hold no splat.
constexpr std::uint16_t kUnusedLane = kSplatsPerTile;

PackedState& state_of(Block block) { return static_cast<PackedState&>(*block); }

std::vector<Origin> survivors(const RegionPages& region, bool prunes_hidden) {
  const float least_logit = logit(recipe::kLeastOpacity);
  std::vector<Origin> found;
  found.reserve(region.records.size() * kPageSize);
  for (std::size_t index = 0; index < region.records.size(); ++index) {
    const PackedState& page = state_of(region.blocks[index]);
    const Row &views = page.optimiser[optimiser_row::views], &weight = page.optimiser[optimiser_row::weight];
    for (std::uint32_t lane = 0; lane < region.records[index].count; ++lane) {
      const bool is_solid = page.core[row::opacity][lane] >= least_logit;
      if (!is_solid || (prunes_hidden && !(weight[lane] > recipe::kLeastWeight * views[lane]))) continue;
      const float tension = page.optimiser[optimiser_row::tension][lane];
      found.push_back({std::uint16_t(index * kPageSize + lane), 0, tension > 0 ? tension : 0});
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

// A half is placed as its whole was. The slack covers the difference.
Placement placement_of(const RegionPages& region, const Origin& splat) {
  const std::size_t page = splat.source / kPageSize, lane = splat.source % kPageSize;
  const auto& rows = region.blocks[page]->core;
  const auto load = [&](int row) { return Vec3f{rows[row][lane], rows[row + 1][lane], rows[row + 2][lane]}; };
  return {region.records[page].origin + cast<double>(load(row::position)), max_element(load(row::log_scale))};
}

template <class T>
void reorder(std::span<T> values, std::span<const std::uint32_t> order) {
  const std::vector<T> before(values.begin(), values.end());
  std::ranges::transform(order, values.begin(), [&](std::uint32_t index) { return before[index]; });
}

// Turns the splat in this lane into one half of itself. The two lie side by side along its longest axis.
void halve(PackedState& page, std::size_t lane, float side) {
  const auto at = [&](int row) -> float& { return page.core[row][lane]; };
  const Vec3f log_scale{at(row::log_scale), at(row::log_scale + 1), at(row::log_scale + 2)};
  const float longest = max_element(log_scale);
  const int long_axis = log_scale.x == longest ? 0 : (log_scale.y == longest ? 1 : 2);
  Vec3f offset;
  offset[long_axis] = side * recipe::kSplitOffset * std::exp(longest);
  const Quat<float> rotation{at(row::rotation), at(row::rotation + 1), at(row::rotation + 2),
                             at(row::rotation + 3)};
  const Vec3f step = rotation_matrix(rotation) * offset;
  for (int axis = 0; axis < 3; ++axis) {
    at(row::position + axis) += step[axis];
    at(row::log_scale + axis) +=
        std::log(axis == long_axis ? recipe::kSplitLongAxis : recipe::kSplitShortAxes);
  }
  at(row::opacity) = logit(sigmoid(at(row::opacity)) * recipe::kSplitOpacity);
  for (Row& lanes : page.optimiser) lanes[lane] = 0;
}

// `rows_of` picks the same rows of any page. One row of the whole region fits the nearest cache, and no
// processor foresees the next, since it lies in so many pages.
template <class RowsOf>
void gather(std::span<const Block> from, std::span<const std::uint16_t> sources, std::span<const Block> to,
            std::size_t rows, const RowsOf& rows_of) {
  using Value = std::decay_t<decltype(rows_of(state_of(from[0]))[0][0])>;
  constexpr std::size_t kCacheLine = 64;
  const auto lanes_of = [&](Block block, std::size_t row) {
    Value* lanes = rows_of(state_of(block))[row].data();
    for (std::size_t lane = 0; row + 1 < rows && lane < kPageSize; lane += kCacheLine / sizeof(Value)) {
      __builtin_prefetch(lanes + kPageSize + lane, 0, 2);
    }
    return lanes;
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
  gather(from, sources, to, row::count(kMaxShDegree) - row::higher_sh,
         [](PackedState& page) -> auto& { return page.higher_sh; });
  gather(from, sources, to, optimiser_row::views, [](PackedState& page) -> auto& { return page.optimiser; });
}

PageRecord finish_page(std::span<const Origin> splats, std::span<const Placement> placements,
                       std::uint64_t id, PackedState& page) {
  Box centres;
  float max_log_scale = -HUGE_VALF;
  for (const Placement& placement : placements) {
    centres.include(placement.position);
    max_log_scale = std::max(max_log_scale, placement.max_log_scale);
  }
  const Vec3d origin = page_origin(centres);
  std::fill(page.optimiser.begin() + optimiser_row::views, page.optimiser.end(), Row{});
  for (std::size_t lane = 0; lane < splats.size(); ++lane) {
    const Vec3f position = cast<float>(placements[lane].position - origin);
    for (int axis = 0; axis < 3; ++axis) page.core[row::position + axis][lane] = position[axis];
    if (splats[lane].side != 0) halve(page, lane, splats[lane].side);
  }
  return {id, std::uint32_t(splats.size()), origin,
          with_slack({cast<float>(centres.min - origin), cast<float>(centres.max - origin), max_log_scale})};
}

}  // namespace

std::vector<float> surviving_tensions(const RegionPages& region, bool prunes_hidden) {
  const std::vector<Origin> splats = survivors(region, prunes_hidden);
  std::vector<float> tensions(splats.size());
  std::ranges::transform(splats, tensions.begin(), &Origin::tension);
  return tensions;
}

std::vector<std::vector<PageRecord>> regrow(const RegionPages& region, const Regrowth& regrowth,
                                            std::span<const Block> to) {
  std::vector<Origin> splats =
      with_tensest_halved(survivors(region, regrowth.prunes_hidden), regrowth.splits);
  std::vector<Placement> placements(splats.size());
  std::ranges::transform(splats, placements.begin(), std::bind_front(placement_of, region));
  const auto arrange = [&](std::size_t first, std::span<const std::uint32_t> order) {
    reorder(std::span(splats).subspan(first, order.size()), order);
    reorder(std::span(placements).subspan(first, order.size()), order);
  };
  // Where the second region starts, or else 0.
  const std::size_t cut = to.size() > kPagesPerTile ? to.size() / 2 * kPageSize : 0;
  if (cut > 0) {
    arrange(0, cut_order(placements, cut));
    arrange(0, page_order(std::span(placements).first(cut)));
  }
  arrange(cut, page_order(std::span(placements).subspan(cut)));

  copy_splats(region.blocks, splats, to);
  std::vector<std::vector<PageRecord>> records(cut > 0 ? 2 : 1);
  for (std::size_t page = 0; page < to.size(); ++page) {
    const std::size_t first = page * kPageSize,
                      count = std::min<std::size_t>(kPageSize, splats.size() - first);
    (first < cut ? records.front() : records.back())
        .push_back(finish_page(std::span(splats).subspan(first, count),
                               std::span(placements).subspan(first, count), regrowth.first_page_id + page,
                               state_of(to[page])));
  }
  return records;
}

PageBound with_slack(const PageBound& tight) {
  const float slack =
      kSlackOfSize * max_element(tight.max - tight.min) + kSlackInSigmas * std::exp(tight.max_log_scale);
  const Vec3f margin{slack, slack, slack};
  return {tight.min - margin, tight.max + margin, tight.max_log_scale + kLogSwell};
}

}  // namespace msp
