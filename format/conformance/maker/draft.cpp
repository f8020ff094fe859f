#include "draft.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace conformance {
namespace {

constexpr std::size_t kLogScaleRow = 3, kOpacityRow = 6, kShRow = 11;

std::size_t row_count(int sh_degree) { return kShRow + 3 * (sh_degree + 1) * (sh_degree + 1); }

// They repeat, so that a full tile compresses well, but not in step with its pages.
std::vector<std::uint32_t> arbitrary_bits(std::size_t count) {
  constexpr std::size_t kPeriod = 13;
  static std::mt19937 random;
  std::vector<std::uint32_t> bits(count);
  for (std::size_t i = 0; i < count; ++i) bits[i] = i < kPeriod ? random() : bits[i - kPeriod];
  return bits;
}

// For each splat.
std::vector<std::size_t> page_numbers(const std::vector<Page>& pages) {
  std::vector<std::size_t> numbers;
  for (std::size_t page = 0; page < pages.size(); ++page)
    numbers.insert(numbers.end(), pages[page].count, page);
  return numbers;
}

Tile with_tight_bounds(Tile tile) {
  for (Page& page : tile.pages) {
    page.min.fill(HUGE_VALF);
    page.max.fill(page.max_log_scale = -HUGE_VALF);
  }
  std::size_t i = 0;
  for (const std::size_t number : page_numbers(tile.pages)) {
    Page& page = tile.pages[number];
    for (std::size_t axis = 0; axis < 3; ++axis) {
      page.min[axis] = std::min(page.min[axis], tile.values[axis][i]);
      page.max[axis] = std::max(page.max[axis], tile.values[axis][i]);
      page.max_log_scale = std::max(page.max_log_scale, tile.values[kLogScaleRow + axis][i]);
    }
    ++i;
  }
  return tile;
}

// Between them, the rows have every number of planes.
fb::Quantiser quantiser_of(std::size_t row) {
  const auto bytes = std::uint32_t((row + 1) % 4);
  const double span = 1U << (8 * bytes);
  // A reader that takes the step of a position from its row goes far wrong.
  const float step = row < kLogScaleRow ? 1000 : float((1 + 0.01 * double(row)) / span);
  return {step, bytes == 0 ? -3 : -std::int32_t(span / 2) - std::int32_t(row), bytes};
}

void include(Node& node, const Point& point) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    node.min[axis] = std::min(node.min[axis], point[axis]);
    node.max[axis] = std::max(node.max[axis], point[axis]);
  }
}

// How far outside the node's box the tile may draw.
double reach_of(const Tile& tile, const Node& node) {
  double outside = 0, log_scale = -HUGE_VAL;
  for (const Point& centre : tile.centres()) {
    const auto past = [&](int axis) {
      return centre[axis] - std::clamp(centre[axis], node.min[axis], node.max[axis]);
    };
    outside = std::max(outside, std::hypot(past(0), past(1), past(2)));
  }
  for (const Page& page : tile.pages) log_scale = std::max<double>(log_scale, page.max_log_scale);
  return std::ceil(outside + 4 * std::exp(log_scale));
}

}  // namespace

std::vector<Point> Tile::centres() const {
  std::vector<Point> all;
  for (const std::size_t page : page_numbers(pages)) {
    const auto& [x, y, z] = pages[page].origin;
    const std::size_t i = all.size();
    all.push_back({x + values[0][i], y + values[1][i], z + values[2][i]});
  }
  return all;
}

Rows arbitrary_rows(std::size_t rows, std::size_t splats) {
  Rows values(rows);
  for (std::vector<float>& row : values) {
    for (const std::uint32_t bits : arbitrary_bits(splats)) row.push_back(float(bits * 0x1p-31 - 1));
  }
  return values;
}

Bytes exact_planes(const Rows& rows) {
  Bytes planes;
  for (int byte = 0; byte < 4; ++byte) {
    for (const std::vector<float>& row : rows) {
      for (const float value : row) planes.push_back(std::bit_cast<std::uint32_t>(value) >> (8 * byte));
    }
  }
  return planes;
}

Tile exact_tile(int sh_degree, std::vector<Page> pages) {
  const Rows values = arbitrary_rows(row_count(sh_degree), page_numbers(pages).size());
  return with_tight_bounds({std::move(pages), sh_degree, 0, {}, exact_planes(values), values});
}

Tile compact_tile(int sh_degree, std::vector<Page> pages, const fb::Quantiser& opacity) {
  const std::vector<std::size_t> page_of = page_numbers(pages);
  Tile tile{std::move(pages), sh_degree, 1};
  for (std::size_t row = 0; row < row_count(sh_degree); ++row) {
    const fb::Quantiser quantiser =
        tile.quantisers.emplace_back(row == kOpacityRow ? opacity : quantiser_of(row));
    std::vector<std::uint32_t> numbers = arbitrary_bits(page_of.size());
    std::vector<float>& values = tile.values.emplace_back();
    for (std::uint32_t& number : numbers) {
      number %= std::uint64_t{1} << (8 * quantiser.bytes());
      const double step = row < kLogScaleRow ? tile.pages[page_of[values.size()]].step : quantiser.step();
      values.push_back(float(step * (double(quantiser.base()) + number)));
    }
    for (std::uint32_t byte = 0; byte < quantiser.bytes(); ++byte) {
      for (const std::uint32_t number : numbers) tile.planes.push_back(number >> (8 * byte));
    }
  }
  for (std::size_t row = kShRow; row < tile.values.size(); row += 3) {
    const std::vector<float> y = tile.values[row], o = tile.values[row + 1], g = tile.values[row + 2];
    for (std::size_t i = 0; i < y.size(); ++i) {
      const float purple = y[i] - g[i];
      tile.values[row][i] = purple + o[i];
      tile.values[row + 1][i] = y[i] + g[i];
      tile.values[row + 2][i] = purple - o[i];
    }
  }
  return with_tight_bounds(std::move(tile));
}

Node leaf(Tile tile) {
  const std::vector<Point> centres = tile.centres();
  Node node{1, centres.size(), centres[0], centres[0]};
  for (const Point& centre : centres) include(node, centre);
  node.reach = reach_of(tile, node);
  node.tile = std::move(tile);
  return node;
}

Node group(std::vector<Node> children, std::optional<Tile> merged) {
  Node node{0, 0, children[0].min, children[0].max};
  for (const Node& child : children) {
    node.tiles += child.tiles;
    node.splats += child.splats;
    include(node, child.min);
    include(node, child.max);
    node.level = std::max(node.level, child.level + 1);
    node.reach = std::max(node.reach, child.reach);
  }
  if (merged) {
    node.merged_splats = merged->values[0].size();
    node.reach = std::max(node.reach, reach_of(*merged, node));
    node.error = 0.1 * node.level;
  }
  node.children = std::move(children);
  node.merged = std::move(merged);
  return node;
}

}  // namespace conformance
