#include "scene/paging.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "core/parallel.h"

namespace msp {
namespace {

// Positions are relative to the middle of the scene, which is precise enough to order by.
struct Item {
  Vec3f position;
  std::uint32_t index;
};

constexpr std::size_t kSampleCount = 256, kSmallSample = 32;
constexpr std::size_t kParallelItems = 4096;

// Evenly spaced items' coordinates, sorted.
std::array<float, kSmallSample> sample_of(std::span<const Item> items, int axis) {
  std::array<float, kSmallSample> values{};
  for (std::size_t i = 0; i < kSmallSample; ++i)
    values[i] = items[i * items.size() / kSmallSample].position[axis];
  std::ranges::sort(values);
  return values;
}

// The axis along which the bulk of a sample spreads most. Far outliers do not sway it.
int widest_axis(std::span<const Item> items) {
  int widest = 0;
  float widest_spread = -1;
  for (int axis = 0; axis < 3; ++axis) {
    const std::array<float, kSmallSample> values = sample_of(items, axis);
    const float spread = values[kSmallSample - 1 - kSmallSample / 8] - values[kSmallSample / 8];
    if (spread > widest_spread) {
      widest = axis;
      widest_spread = spread;
    }
  }
  return widest;
}

// Moves the `count` items that are lowest on the axis to the front. The partitions do not branch on the data,
// which makes this several times as fast as std::nth_element alone.
void move_lowest_first(std::span<Item> items, std::size_t count, int axis) {
  const auto key = [axis](const Item& item) { return item.position[axis]; };
  while (items.size() > 2 * kSmallSample) {
    const std::array<float, kSmallSample> sample = sample_of(items, axis);
    // One rank nearer the middle, so that the part that is left tends to be the smaller.
    const std::size_t rank = count * kSmallSample / items.size();
    const float pivot = sample[rank < kSmallSample / 2 ? rank + 1 : std::min(rank, kSmallSample) - 1];
    std::size_t lower = 0;
    for (Item& item : items) {
      const bool is_lower = key(item) < pivot;
      std::swap(item, items[lower]);
      lower += std::size_t(is_lower);
    }
    if (lower < items.size() / kSmallSample) break;  // Many ties.
    if (count <= lower) {
      items = items.first(lower);
    } else {
      items = items.subspan(lower);
      count -= lower;
    }
  }
  std::ranges::nth_element(items, items.begin() + std::ptrdiff_t(count), {}, key);
}

void split_into_pages(std::span<Item> items);

void split_both_sides(std::span<Item> items, std::size_t boundary) {
  const std::array sides{items.first(boundary), items.subspan(boundary)};
  if (items.size() > kParallelItems) {
    for_each_index("ordering splats", sides.size(), [&](std::size_t side) { split_into_pages(sides[side]); });
  } else {
    for (const std::span<Item> side : sides) split_into_pages(side);
  }
}

// Halves the items at a tile boundary, then at a page boundary, again and again. Unlike runs of a Morton
// curve, which jump, every tile and page is then one cell of a k-d tree.
void split_into_pages(std::span<Item> items) {
  if (items.size() <= kPageSize) return;
  const std::size_t cell = items.size() > kSplatsPerTile ? kSplatsPerTile : kPageSize;
  const std::size_t half = (items.size() + cell - 1) / cell / 2 * cell;
  move_lowest_first(items, half, widest_axis(items));
  split_both_sides(items, half);
}

// The median of a sample, field by field. Far outliers do not sway it.
Placement typical(std::span<const Placement> splats) {
  const auto median = [&](const auto& field) {
    std::array<double, kSampleCount> sample{};
    for (std::size_t i = 0; i < kSampleCount; ++i)
      sample[i] = field(splats[i * splats.size() / kSampleCount]);
    std::ranges::nth_element(sample, sample.begin() + kSampleCount / 2);
    return sample[kSampleCount / 2];
  };
  Placement middle{.max_log_scale =
                       float(median([](const Placement& splat) { return splat.max_log_scale; }))};
  for (int axis = 0; axis < 3; ++axis) {
    middle.position[axis] = median([axis](const Placement& splat) { return splat.position[axis]; });
  }
  return middle;
}

std::vector<std::uint32_t> indices_of(std::span<const Item> items) {
  std::vector<std::uint32_t> indices(items.size());
  std::ranges::transform(items, indices.begin(), &Item::index);
  return indices;
}

}  // namespace

std::vector<std::uint32_t> page_order(std::span<const Placement> splats) {
  const Stage stage("ordering splats");
  if (splats.empty()) return {};
  if (splats.size() > std::numeric_limits<std::uint32_t>::max()) {
    fail(Status::unsupported, "{} splats are more than can be paged at once", splats.size());
  }
  const auto [anchor, typical_log_scale] = typical(splats);
  const float large = typical_log_scale + kLargeLogRatio;
  // Ordinary splats fill the list from the front, and large ones from the back.
  std::vector<Item> items(splats.size());
  std::size_t ordinary = 0, first_large = items.size();
  for (std::uint32_t index = 0; index < splats.size(); ++index) {
    const Placement& splat = splats[index];
    items[splat.max_log_scale > large ? --first_large : ordinary++] = {cast<float>(splat.position - anchor),
                                                                       index};
  }
  // Ordinary splats that would not fill a page go with the large ones, if there are any.
  const std::size_t boundary = ordinary == items.size() ? ordinary : ordinary / kPageSize * kPageSize;
  split_both_sides(items, boundary);
  return indices_of(items);
}

std::vector<std::uint32_t> cut_order(std::span<const Placement> splats, std::size_t count) {
  const Vec3d anchor = typical(splats).position;
  std::vector<Item> items(splats.size());
  for (std::uint32_t index = 0; index < splats.size(); ++index) {
    items[index] = {cast<float>(splats[index].position - anchor), index};
  }
  move_lowest_first(items, count, widest_axis(items));
  return indices_of(items);
}

Page make_page(std::span<const Placement> placements, std::span<const std::uint32_t> order, std::size_t index,
               const SplatMaker& splat) {
  const auto members = page_members(order, index);
  Box centres;
  for (const std::uint32_t member : members) centres.include(placements[member].position);
  Page page{{.id = index, .count = std::uint32_t(members.size()), .origin = page_origin(centres)}};
  for (std::uint32_t lane = 0; lane < members.size(); ++lane) page.set_splat(lane, splat(members[lane]));
  page.record.bound = page.tight_bound();
  return page;
}

std::vector<Page> make_pages(std::span<const Placement> placements, const SplatMaker& splat) {
  const std::vector<std::uint32_t> order = page_order(placements);
  std::vector<Page> pages(pages_for(order.size()));
  for_each_index("filling pages", pages.size(),
                 [&](std::size_t index) { pages[index] = make_page(placements, order, index, splat); });
  return pages;
}

std::vector<Page> make_pages(std::span<const Splat> splats) {
  std::vector<Placement> placements(splats.size());
  std::ranges::transform(splats, placements.begin(), [](const Splat& splat) {
    return Placement{splat.position, max_element(splat.log_scale)};
  });
  return make_pages(placements, [&](std::size_t index) { return splats[index]; });
}

}  // namespace msp
