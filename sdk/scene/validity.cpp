#include "scene/validity.h"

#include <bit>
#include <span>

#include "scene/wide.h"

namespace msp {
namespace {

// Whether the first `count` lanes are. Adding 1 to an exponent of all ones carries into the top bit, which
// takes no branch and vectorises.
MSP_WIDE bool all_finite(std::span<const Row> rows, std::uint32_t count) {
  constexpr std::uint32_t kExponent = 0x7F800000, kOne = 0x00800000;
  std::uint32_t sums = 0;
  for (const Row& values : rows) {
    for (const float value : std::span(values).first(count))
      sums |= (std::bit_cast<std::uint32_t>(value) & kExponent) + kOne;
  }
  return sums >> 31 == 0;
}

bool any_negative(std::span<const Row> rows, std::uint32_t count) {
  int found = 0;
  for (const Row& values : rows) {
    for (const float value : std::span(values).first(count)) found |= int(value < 0);
  }
  return found != 0;
}

// Whether the first `count` lanes are from 0 to 1. NaN is not.
MSP_WIDE bool all_shares(std::span<const Row> rows, std::uint32_t count) {
  int all = 1;
  for (const Row& values : rows) {
    for (const float value : std::span(values).first(count)) all &= int(value >= 0) & int(value <= 1);
  }
  return all != 0;
}

}  // namespace

void check_appearance(const Appearance& appearance) {
  if (appearance.sh_degree < 0 || appearance.sh_degree > kMaxShDegree) {
    fail(Status::corrupt, "the SH degree is {}, not 0 to {}", appearance.sh_degree, kMaxShDegree);
  }
  if (!is_finite(appearance.background)) fail(Status::corrupt, "the background is not finite");
  if (!std::isfinite(appearance.near_plane) || appearance.near_plane < 0) {
    fail(Status::corrupt, "the near plane is at {}", appearance.near_plane);
  }
}

void check_page_count(std::size_t pages_in_tile) {
  if (pages_in_tile < 1 || pages_in_tile > kPagesPerTile) {
    fail(Status::corrupt, "a tile has {} pages, not 1 to {}", pages_in_tile, kPagesPerTile);
  }
}

void check_splat_count(const PageRecord& record) {
  if (record.count < 1 || record.count > kPageSize) {
    fail(Status::corrupt, "page {} has {} splats, not 1 to {}", record.id, record.count, kPageSize);
  }
}

void check_splats(const Page& page, int sh_degree) {
  const PageRecord& record = page.record;
  check_splat_count(record);
  if (!all_finite({page.splats->data(), std::size_t(row::count(sh_degree))}, record.count)) {
    fail(Status::corrupt, "page {} has a value that is not finite", record.id);
  }
  if (!all_shares(std::span(*page.splats).subspan(row::echo), record.count))
    fail(Status::corrupt, "page {} has an echo that is not from 0 to 1", record.id);
  const Box centres = page.tight_centres();
  if (!is_in_range(record.origin) || !is_in_range(centres.min) || !is_in_range(centres.max)) {
    fail(Status::corrupt, "page {} does not lie within {} of the origin", record.id, kMaxCoordinate);
  }
}

void check_bound(const Page& page) {
  const PageBound& bound = page.record.bound;
  if (!is_finite(bound.min) || !is_finite(bound.max) || !std::isfinite(bound.max_log_scale)) {
    fail(Status::corrupt, "the bound of page {} is not finite", page.record.id);
  }
  const PageBound tight = page.tight_bound();
  if (!is_at_most(bound.min, tight.min) || !is_at_most(tight.max, bound.max) ||
      tight.max_log_scale > bound.max_log_scale) {
    fail(Status::corrupt, "page {} has a splat outside its bound", page.record.id);
  }
}

void check_optimiser(const Page& page) {
  if (!page.optimiser) fail(Status::corrupt, "page {} has no optimiser state", page.record.id);
  const std::span<const Row> rows(page.optimiser->data(), optimiser_row::count);
  const auto never_negative = rows.first(optimiser_row::updates + 1).subspan(optimiser_row::second_moment);
  if (!all_finite(rows, page.record.count) || any_negative(never_negative, page.record.count)) {
    fail(Status::corrupt, "the optimiser state of page {} is not finite, or wrongly negative",
         page.record.id);
  }
}

}  // namespace msp
