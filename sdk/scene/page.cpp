#include "scene/page.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <span>
#include <tuple>

#include "scene/wide.h"

namespace msp {
namespace {

Vec3f load(const SplatRows& rows, int first, std::uint32_t lane) {
  return {rows[first][lane], rows[first + 1][lane], rows[first + 2][lane]};
}

void store(SplatRows& rows, int first, std::uint32_t lane, const Vec3f& value) {
  for (int axis = 0; axis < 3; ++axis) rows[first + axis][lane] = value[axis];
}

// The least and the greatest. Their bits are compared as integers, since compilers will not vectorise the
// same for floats.
MSP_WIDE std::pair<float, float> range(std::span<const float> values) {
  const auto ordered = [](std::int32_t bits) { return bits ^ ((bits >> 31) & INT32_MAX); };
  std::int32_t least = INT32_MAX, most = INT32_MIN;
  for (const float value : values) {
    const std::int32_t key = ordered(std::bit_cast<std::int32_t>(value));
    least = std::min(least, key);
    most = std::max(most, key);
  }
  return {std::bit_cast<float>(ordered(least)), std::bit_cast<float>(ordered(most))};
}

struct SpareRows {
  std::mutex mutex;
  std::array<std::unique_ptr<SplatRows>, std::size_t{4} * kPagesPerTile> rows;
  std::size_t count = 0;
};
// Made before, and so destroyed after, any page that is static.
constinit SpareRows spare;

}  // namespace

void RowRecycler::operator()(SplatRows* rows) const noexcept {
  std::unique_ptr<SplatRows> owned(rows);
  const std::scoped_lock lock(spare.mutex);
  if (spare.count < spare.rows.size()) spare.rows[spare.count++] = std::move(owned);
}

OwnedRows zeroed_rows() {
  std::unique_lock lock(spare.mutex);
  OwnedRows rows(spare.count > 0 ? spare.rows[--spare.count].release() : nullptr);
  lock.unlock();
  if (!rows) return OwnedRows(new SplatRows());
  for (Row& values : *rows) values.fill(0);
  return rows;
}

Splat Page::splat(std::uint32_t lane) const {
  const SplatRows& rows = *splats;
  const Vec3f axis = load(rows, row::rotation + 1, lane);
  Splat splat{.position = record.origin + cast<double>(load(rows, row::position, lane)),
              .log_scale = load(rows, row::log_scale, lane),
              .opacity = rows[row::opacity][lane],
              .rotation = {rows[row::rotation][lane], axis.x, axis.y, axis.z}};
  for (int k = 0; k < sh_coefficients(kMaxShDegree); ++k) splat.sh[k] = load(rows, row::sh + 3 * k, lane);
  splat.echo = {rows[row::echo][lane], rows[row::echo + 1][lane]};
  return splat;
}

void Page::set_splat(std::uint32_t lane, const Splat& splat) {
  SplatRows& rows = *splats;
  store(rows, row::position, lane, cast<float>(splat.position - record.origin));
  store(rows, row::log_scale, lane, splat.log_scale);
  rows[row::opacity][lane] = splat.opacity;
  rows[row::rotation][lane] = splat.rotation.w;
  store(rows, row::rotation + 1, lane, {splat.rotation.x, splat.rotation.y, splat.rotation.z});
  for (int k = 0; k < sh_coefficients(kMaxShDegree); ++k) store(rows, row::sh + 3 * k, lane, splat.sh[k]);
  for (int i = 0; i < 2; ++i) rows[row::echo + i][lane] = splat.echo[i];
}

PageBound Page::tight_bound() const {
  const auto range_of = [&](int r) { return range(std::span((*splats)[r]).first(record.count)); };
  PageBound bound{.max_log_scale = -HUGE_VALF};
  for (int axis = 0; axis < 3; ++axis) {
    std::tie(bound.min[axis], bound.max[axis]) = range_of(row::position + axis);
    bound.max_log_scale = std::max(bound.max_log_scale, range_of(row::log_scale + axis).second);
  }
  return bound;
}

Box Page::tight_centres() const {
  return PageRecord{.origin = record.origin, .bound = tight_bound()}.centres();
}

Page Page::clone(WithOptimiser with_optimiser) const {
  const bool copy_optimiser = optimiser && with_optimiser == WithOptimiser::yes;
  Page copy{.record = record,
            .optimiser = copy_optimiser ? std::make_unique<OptimiserRows>(*optimiser) : nullptr};
  *copy.splats = *splats;
  return copy;
}

}  // namespace msp
