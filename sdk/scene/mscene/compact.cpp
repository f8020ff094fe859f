#include "scene/mscene/compact.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"
#include "scene/quantile.h"
#include "scene/wide.h"

namespace msp::mscene {
namespace {

constexpr std::uint32_t kMostBytes = 3;
constexpr std::int64_t kExactInFloat = 1 << 24;

// Positions are kept to this share of the width of a page's narrower splats, or of the page if that is less.
constexpr double kStepInSigmas = 1.0 / 8, kStepInPages = 1.0 / 256;
constexpr float kLogScaleStep = 1.0F / 10, kOpacityStep = 1.0F / 8;
// Past it a splat is opaque, or is not drawn.
constexpr float kMostLogit = 8;
// A quaternion is scaled so that its largest part is 1.
constexpr float kRotationStep = 1.0F / 63;
constexpr float kBaseColourStep = 1.0F / 32, kShStep = 1.0F / 24;

float position_step(const Page& page, const PageBound& bound) {
  const SplatRows& rows = *page.splats;
  std::vector<float> widths(page.record.count);
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const float a = rows[row::log_scale][i], b = rows[row::log_scale + 1][i];
    widths[i] = std::clamp(rows[row::log_scale + 2][i], std::min(a, b), std::max(a, b));
  }
  const double extent = max_element(cast<double>(bound.max) - cast<double>(bound.min));
  const double wanted = std::min(kStepInSigmas * std::exp(quantile_of(widths, 0.25)), kStepInPages * extent);
  return float(std::max({wanted, 2 * extent / kExactInFloat, 1e-30}));
}

float step_of(int r) {
  if (r < row::opacity) return kLogScaleStep;
  if (r < row::rotation) return kOpacityStep;
  if (r < row::sh) return kRotationStep;
  return r < row::higher_sh ? kBaseColourStep : kShStep;
}

// What is stored for a row above the positions.
Row stored_values(const SplatRows& rows, int r) {
  Row values = rows[r];
  if (r >= row::sh) {
    const int channel = (r - row::sh) % 3;
    // Of red, green and blue in y, o and g.
    const Vec3f weights =
        std::array<Vec3f, 3>{{{0.25F, 0.5F, 0.25F}, {0.5F, 0, -0.5F}, {-0.25F, 0.5F, -0.25F}}}[channel];
    const Row* colour = &rows[r - channel];
    for (std::size_t i = 0; i < kPageSize; ++i)
      values[i] = weights.y * colour[1][i] + (weights.x * colour[0][i] + weights.z * colour[2][i]);
  } else if (r >= row::rotation) {
    for (std::size_t i = 0; i < kPageSize; ++i) {
      float largest = 0;
      for (int part = row::rotation; part < row::sh; ++part)
        largest = std::abs(rows[part][i]) > std::abs(largest) ? rows[part][i] : largest;
      values[i] = largest != 0 ? values[i] / largest : float(r == row::rotation);
    }
  } else if (r == row::opacity) {
    for (float& value : values) value = std::clamp(value, -kMostLogit, kMostLogit);
  }
  return values;
}

// The nearest whole steps from `zero`, within `limit` of it.
template <class Real>
void round_to_steps(const Row& values, Real zero, Real step, Real limit, std::span<std::int32_t> numbers) {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const Real steps = std::min(std::max((values[i] - zero) / step, -limit), limit);
    numbers[i] = std::int32_t(steps + std::copysign(Real(0.5), steps));
  }
}

// Appends the row's planes.
void store_row(std::span<const std::int32_t> numbers, float step, bool is_signed, CompactTile& tile) {
  const auto [least, most] = std::ranges::minmax(numbers);
  // With 0 at the same byte in every row, rows share their statistics, and small values their high bytes.
  const std::int32_t aligned = is_signed ? ((least + 128) & ~255) - 128 : 0;
  const std::int32_t base = least == most || (most - aligned > 255 && most - least <= 255) ? least : aligned;
  const std::uint32_t bytes = (std::bit_width(std::uint32_t(most - base)) + 7) / 8;
  tile.rows.emplace_back(step, base, bytes);
  for (std::uint32_t byte = 0; byte < bytes; ++byte) {
    tile.planes.resize(tile.planes.size() + numbers.size());
    std::ranges::transform(numbers, tile.planes.end() - std::ptrdiff_t(numbers.size()),
                           [=](std::int32_t number) { return std::uint8_t((number - base) >> (8 * byte)); });
  }
}

void check_step(float step) {
  if (!(step >= 0) || !std::isfinite(step)) fail(Status::corrupt, "it has a step of {}", step);
}

template <std::uint32_t Bytes>
MSP_WIDE void load_run(const std::uint8_t* __restrict in, std::size_t plane, std::int32_t base, float step,
                       std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::int32_t number = base;
    for (std::uint32_t byte = 0; byte < Bytes; ++byte) number += in[byte * plane + i] << (8 * byte);
    values[i] = step * float(number);
  }
}

MSP_WIDE void to_red_green_blue(Row& __restrict first, Row& __restrict second, Row& __restrict third) {
  for (std::size_t i = 0; i < kPageSize; ++i) {
    const float y = first[i], o = second[i], g = third[i];
    first[i] = (y - g) + o;
    second[i] = y + g;
    third[i] = (y - g) - o;
  }
}

}  // namespace

CompactTile quantise(std::span<const Page> pages, int sh_degree) {
  CompactTile tile;
  std::vector<Vec3f> corners;
  for (const Page& page : pages) {
    const PageBound bound = page.tight_bound();
    corners.push_back(bound.min);
    tile.steps.push_back(position_step(page, bound));
    tile.records.push_back({page.record.id,
                            page.record.count,
                            page.record.origin + cast<double>(bound.min),
                            {.max_log_scale = -HUGE_VALF},
                            page.record.grain});
  }
  std::vector<std::int32_t> numbers;
  for (int r = 0; r < row::count(sh_degree); ++r) {
    const bool is_position = r < row::log_scale;
    numbers.clear();
    for (std::size_t p = 0; p < pages.size(); ++p) {
      const SplatRows& rows = *pages[p].splats;
      const float step = is_position ? tile.steps[p] : step_of(r);
      numbers.resize(numbers.size() + pages[p].record.count);
      const std::span run = std::span(numbers).last(pages[p].record.count);
      if (is_position) {
        round_to_steps<double>(rows[r], corners[p][r], step, double(kExactInFloat) / 2, run);
      } else {
        round_to_steps<float>(stored_values(rows, r), 0, step, float(kExactInFloat) / 4, run);
      }
      if (r >= row::opacity) continue;
      PageBound& bound = tile.records[p].bound;
      float& most = is_position ? bound.max[r] : bound.max_log_scale;
      most = std::max(most, step * float(std::ranges::max(run)));
    }
    store_row(numbers, is_position ? 0 : step_of(r), !is_position, tile);
  }
  return tile;
}

void check_quantisers(const fb::Tile& tile, std::size_t splats) {
  const std::size_t rows = tile.rows() != nullptr ? tile.rows()->size() : 0;
  if (rows != std::size_t(row::count(tile.sh_degree())))
    fail(Status::corrupt, "it has {} quantisers for {} rows", rows, row::count(tile.sh_degree()));
  std::size_t bytes = 0;
  for (const fb::Quantiser* quantiser : *tile.rows()) {
    check_step(quantiser->step());
    if (quantiser->bytes() > kMostBytes || quantiser->base() < -kExactInFloat ||
        quantiser->base() + (std::int64_t{1} << (8 * quantiser->bytes())) > kExactInFloat) {
      fail(Status::corrupt, "a quantiser's {} bytes from {} are out of range", quantiser->bytes(),
           quantiser->base());
    }
    bytes += quantiser->bytes() * splats;
  }
  if (tile.planes()->size() != bytes)
    fail(Status::corrupt, "its planes have {} bytes, and its pages need {}", tile.planes()->size(), bytes);
  for (const fb::Page* page : *tile.pages()) check_step(page->step());
}

void dequantise(const fb::Tile& tile, const fb::Page& stored, std::size_t first, std::size_t splats,
                SplatRows& rows) {
  constexpr std::array kLoaders{load_run<0>, load_run<1>, load_run<2>, load_run<3>};
  const std::uint8_t* planes = tile.planes()->data();
  for (int r = 0; r < row::count(tile.sh_degree()); ++r) {
    const fb::Quantiser& quantiser = *tile.rows()->Get(r);
    kLoaders[quantiser.bytes()](planes + (quantiser.bytes() > 0 ? first : 0), splats, quantiser.base(),
                                r < row::log_scale ? stored.step() : quantiser.step(),
                                std::span(rows[r]).first(stored.count()));
    planes += quantiser.bytes() * splats;
    if (r >= row::sh && (r - row::sh) % 3 == 2) to_red_green_blue(rows[r - 2], rows[r - 1], rows[r]);
  }
}

}  // namespace msp::mscene
