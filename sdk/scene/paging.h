// Sorts splats into pages.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "math/regrowth.h"
#include "scene/page.h"

namespace msp {

inline constexpr std::size_t kSplatsPerTile = std::size_t{kPagesPerTile} * kPageSize;

constexpr std::size_t pages_for(std::size_t splats) { return (splats + kPageSize - 1) / kPageSize; }

// The splats' indices in page order: page p holds order[p * kPageSize] and the next ones, so every page but
// the last is full. Neighbouring pages lie close together, and unusually large splats have pages of their
// own.
std::vector<std::uint32_t> page_order(std::span<const Placement> splats);

// The splats' indices, of which the first `count` lie on one side of a cut across their widest axis.
std::vector<std::uint32_t> cut_order(std::span<const Placement> splats, std::size_t count);

inline std::span<const std::uint32_t> page_members(std::span<const std::uint32_t> order, std::size_t page) {
  const auto rest = order.subspan(page * kPageSize);
  return rest.first(std::min<std::size_t>(rest.size(), kPageSize));
}

// Gives the splat of a placement. It is called from several threads.
using SplatMaker = std::function<Splat(std::size_t index)>;

// Page `index` of the order, with that id and a tight bound.
Page make_page(std::span<const Placement> placements, std::span<const std::uint32_t> order, std::size_t index,
               const SplatMaker& splat);
// All of them.
std::vector<Page> make_pages(std::span<const Placement> placements, const SplatMaker& splat);
std::vector<Page> make_pages(std::span<const Splat> splats);

}  // namespace msp
