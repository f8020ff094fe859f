// Tiles, in both encodings.
#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "tables.h"

namespace mscene {
namespace {

using Planes = flatbuffers::Vector<std::uint8_t>;

constexpr std::size_t kMostPages = 32, kMostPageSplats = 256;
constexpr std::size_t kLogScaleRow = 3, kShRow = 11;

// From `bytes` planes that lie `stride` apart, lowest first.
std::uint32_t gather(const std::uint8_t* lowest, std::size_t stride, std::uint32_t bytes) {
  std::uint32_t number = 0;
  for (std::uint32_t b = 0; b < bytes; ++b) number |= std::uint32_t{lowest[b * stride]} << (8 * b);
  return number;
}

Rows exact_rows(const Planes& planes, std::size_t count, std::size_t splats) {
  require(planes.size() == 4 * count * splats, "its planes have the wrong length");
  Rows rows(count, std::vector<float>(splats));
  for (std::size_t r = 0; r < count; ++r) {
    for (std::size_t i = 0; i < splats; ++i)
      rows[r][i] = std::bit_cast<float>(gather(planes.data() + r * splats + i, count * splats, 4));
  }
  return rows;
}

bool is_length(float value) { return std::isfinite(value) && value >= 0; }

void check_quantisers(const fb::Tile& tile, std::size_t count, std::size_t splats) {
  constexpr std::int64_t kLimit = 1 << 24;
  require(tile.rows() != nullptr && tile.rows()->size() == count,
          "it does not have a quantiser for each row");
  std::size_t planes = 0;
  for (const fb::Quantiser* row : *tile.rows()) {
    require(is_length(row->step()) && row->bytes() <= 3 && row->base() >= -kLimit &&
                row->base() + (std::int64_t{1} << (8 * row->bytes())) <= kLimit,
            "a quantiser is out of range");
    planes += row->bytes();
  }
  require(tile.planes()->size() == planes * splats, "its planes have the wrong length");
  for (const fb::Page* page : *tile.pages())
    require(is_length(page->step()), "a page's step is out of range");
}

Rows compact_rows(const fb::Tile& tile, std::size_t count, std::size_t splats) {
  check_quantisers(tile, count, splats);
  Rows rows(count, std::vector<float>(splats));
  const std::uint8_t* planes = tile.planes()->data();
  for (std::size_t r = 0; r < count; ++r) {
    const fb::Quantiser& row = *tile.rows()->Get(r);
    std::size_t i = 0;
    for (const fb::Page* page : *tile.pages()) {
      const float step = r < kLogScaleRow ? page->step() : row.step();
      for (const std::size_t end = i + page->count(); i < end; ++i)
        rows[r][i] = step * float(row.base() + std::int32_t(gather(planes + i, splats, row.bytes())));
    }
    planes += row.bytes() * splats;
  }
  for (std::size_t r = kShRow; r < count; r += 3) {
    for (std::size_t i = 0; i < splats; ++i) {
      const float y = rows[r][i], o = rows[r + 1][i], g = rows[r + 2][i];
      rows[r][i] = (y - g) + o;
      rows[r + 1][i] = y + g;
      rows[r + 2][i] = (y - g) - o;
    }
  }
  return rows;
}

void check_encoding(fb::Encoding encoding, fb::Encoding last_known) {
  if (encoding > last_known)
    throw Refusal(Refusal::unsupported, "it has encoding " + std::to_string(int(encoding)));
}

// Appends the page and its centres to a tile that has its rows.
void add_page(Tile& tile, const fb::Page& page, const Entry& entry) {
  const Point origin = point_of(*page.origin());
  const Point low = point_of(page.bound()->min()), high = point_of(page.bound()->max());
  const float max_log_scale = page.bound()->max_log_scale();
  require(within(origin) && within(low, FLT_MAX) && within(high, FLT_MAX) && std::isfinite(max_log_scale),
          "a page's origin or bound is out of range");
  require(is_length(page.grain()), "a page's grain is out of range");
  tile.pages.push_back({page.id(), page.count(), origin, page.grain()});
  for (std::size_t i = tile.centres.size(), end = i + page.count(); i < end; ++i) {
    const auto triple = [&](std::size_t r) {
      return Point{tile.rows[r][i], tile.rows[r + 1][i], tile.rows[r + 2][i]};
    };
    const Point offset = triple(0);
    require(in_order(low, offset, high) && std::ranges::max(triple(kLogScaleRow)) <= max_log_scale,
            "a splat lies outside its page's bound");
    tile.centres.push_back({origin[0] + offset[0], origin[1] + offset[1], origin[2] + offset[2]});
    require(within(tile.centres.back()), "a splat lies too far out");
    require(!entry.tile || in_order(entry.min, tile.centres.back(), entry.max),
            "a splat lies outside its entry's box");
  }
}

}  // namespace

Tile decode_tile(const fb::Tile& tile, const Entry& entry, int most_sh_degree) {
  check_encoding(tile.encoding(), fb::Encoding::compact);
  require(tile.sh_degree() <= most_sh_degree, "its SH degree is above the scene's");
  require(tile.pages()->size() <= kMostPages, "it has too many pages");
  std::size_t splats = 0;
  for (const fb::Page* page : *tile.pages()) {
    require(page->count() >= 1 && page->count() <= kMostPageSplats, "a page's count is out of range");
    splats += page->count();
  }
  require(splats == (entry.tile ? entry.splats : entry.merged_splats),
          "its count of splats is not its entry's");

  const std::size_t bands = tile.sh_degree() + 1, count = kShRow + 3 * bands * bands;
  Tile result{.sh_degree = tile.sh_degree(),
              .rows = tile.encoding() == fb::Encoding::exact ? exact_rows(*tile.planes(), count, splats)
                                                             : compact_rows(tile, count, splats)};
  for (const std::vector<float>& row : result.rows)
    require(std::ranges::all_of(row, [](float value) { return std::isfinite(value); }),
            "a value is not finite");
  for (const fb::Page* page : *tile.pages()) add_page(result, *page, entry);
  return result;
}

Rows decode_optimiser(const fb::Optimiser& optimiser, const Entry& entry) {
  check_encoding(optimiser.encoding(), fb::Encoding::exact);
  if (optimiser.rows() != 32) throw Refusal(Refusal::unsupported, "it does not have 32 rows");
  return exact_rows(*optimiser.planes(), optimiser.rows(), entry.splats);
}

}  // namespace mscene
