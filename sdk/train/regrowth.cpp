#include "train/regrowth.h"

#include <algorithm>

#include "scene/paging.h"
#include "train/recipe.h"

namespace msp {
namespace {

// Slack, as a share of the page's size and in sigmas of its largest splat; and how far that may swell, as a
// log.
constexpr float kSlackOfSize = 0.25F, kSlackInSigmas = 3, kLogSwell = 0.7F;

// Where a splat of a new page comes from.
struct Origin {
  const PackedState* page = nullptr;
  const Vec3d* page_origin = nullptr;
  std::uint16_t lane = 0;
  std::int16_t side = 0;  // 0 for the splat as it is; -1 or 1 for a half of it.
  float tension = 0;

  Vec3f load(int row) const {
    return {page->core[row][lane], page->core[row + 1][lane], page->core[row + 2][lane]};
  }
  // A half is placed as its whole was. The slack covers the difference.
  Placement placement() const {
    return {*page_origin + cast<double>(load(row::position)), max_element(load(row::log_scale))};
  }
};

std::vector<Origin> survivors(const RegionPages& region, bool prunes_hidden) {
  const float least_logit = logit(recipe::kLeastOpacity);
  std::vector<Origin> found;
  found.reserve(region.records.size() * kPageSize);
  for (std::size_t index = 0; index < region.records.size(); ++index) {
    const auto& page = static_cast<const PackedState&>(*region.blocks[index]);
    const Row &views = page.optimiser[optimiser_row::views], &weight = page.optimiser[optimiser_row::weight];
    for (std::uint32_t lane = 0; lane < region.records[index].count; ++lane) {
      const bool is_solid = page.core[row::opacity][lane] >= least_logit;
      if (!is_solid || (prunes_hidden && !(weight[lane] > recipe::kLeastWeight * views[lane]))) continue;
      const float tension = page.optimiser[optimiser_row::tension][lane];
      found.push_back(
          {&page, &region.records[index].origin, std::uint16_t(lane), 0, tension > 0 ? tension : 0});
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

std::vector<Placement> placements_of(std::span<const Origin> splats) {
  std::vector<Placement> placements(splats.size());
  std::ranges::transform(splats, placements.begin(), &Origin::placement);
  return placements;
}

std::vector<Origin> in_order(std::span<const Origin> splats, std::span<const std::uint32_t> order) {
  std::vector<Origin> ordered(order.size());
  std::ranges::transform(order, ordered.begin(), [&](std::uint32_t index) { return splats[index]; });
  return ordered;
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

// `rows_of` picks the same rows of any page.
template <class RowsOf>
void gather(std::span<const Origin> splats, PackedState& page, std::size_t rows, const RowsOf& rows_of) {
  for (std::size_t row = 0; row < rows; ++row) {
    auto& lanes = rows_of(page)[row];
    for (std::size_t lane = 0; lane < splats.size(); ++lane) {
      lanes[lane] = rows_of(*splats[lane].page)[row][splats[lane].lane];
    }
    std::fill(lanes.begin() + splats.size(), lanes.end(), 0);
  }
}

PageRecord fill_page(std::span<const Origin> splats, std::uint64_t id, PackedState& page) {
  Box centres;
  float max_log_scale = -HUGE_VALF;
  for (const Origin& splat : splats) {
    const Placement placement = splat.placement();
    centres.include(placement.position);
    max_log_scale = std::max(max_log_scale, placement.max_log_scale);
  }
  const Vec3d origin = page_origin(centres);

  gather(splats, page, page.core.size(), [](auto& any) -> auto& { return any.core; });
  gather(splats, page, page.higher_sh.size(), [](auto& any) -> auto& { return any.higher_sh; });
  gather(splats, page, optimiser_row::views, [](auto& any) -> auto& { return any.optimiser; });
  std::fill(page.optimiser.begin() + optimiser_row::views, page.optimiser.end(), Row{});
  for (std::size_t lane = 0; lane < splats.size(); ++lane) {
    const Vec3f position = cast<float>(splats[lane].placement().position - origin);
    for (int axis = 0; axis < 3; ++axis) page.core[row::position + axis][lane] = position[axis];
    if (splats[lane].side != 0) halve(page, lane, splats[lane].side);
  }
  return {id, std::uint32_t(splats.size()), origin,
          with_slack({cast<float>(centres.min - origin), cast<float>(centres.max - origin), max_log_scale})};
}

std::vector<PageRecord> fill_region(std::span<const Origin> splats, std::uint64_t first_id,
                                    std::span<const Block> to) {
  const std::vector<std::uint32_t> order = page_order(placements_of(splats));
  std::vector<PageRecord> records(to.size());
  for (std::size_t page = 0; page < to.size(); ++page) {
    records[page] = fill_page(in_order(splats, page_members(order, page)), first_id + page,
                              static_cast<PackedState&>(*to[page]));
  }
  return records;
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
  const std::vector<Origin> splats =
      with_tensest_halved(survivors(region, regrowth.prunes_hidden), regrowth.splits);
  if (to.size() <= kPagesPerTile) return {fill_region(splats, regrowth.first_page_id, to)};
  const std::size_t pages = to.size() / 2, count = pages * kPageSize;
  const std::vector<Origin> cut = in_order(splats, cut_order(placements_of(splats), count));
  return {fill_region(std::span(cut).first(count), regrowth.first_page_id, to.first(pages)),
          fill_region(std::span(cut).subspan(count), regrowth.first_page_id + pages, to.subspan(pages))};
}

PageBound with_slack(const PageBound& tight) {
  const float slack =
      kSlackOfSize * max_element(tight.max - tight.min) + kSlackInSigmas * std::exp(tight.max_log_scale);
  const Vec3f margin{slack, slack, slack};
  return {tight.min - margin, tight.max + margin, tight.max_log_scale + kLogSwell};
}

}  // namespace msp
