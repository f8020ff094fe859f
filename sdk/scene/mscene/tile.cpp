#include "scene/mscene/tile.h"

#include <algorithm>
#include <bit>

#include "format/tile_generated.h"
#include "scene/extent.h"
#include "scene/mscene/compact.h"
#include "scene/mscene/geometry.h"
#include "scene/validity.h"

namespace msp::mscene {
namespace {

// Planes hold byte 0 of every value of every row, then byte 1, and so on. That keeps the exponents, which
// compress well, apart from the low bytes, which do not.
using Planes = flatbuffers::Vector<std::uint8_t>;

std::size_t count_splats(std::span<const Page> pages) {
  std::size_t splats = 0;
  for (const Page& page : pages) splats += page.record.count;
  return splats;
}

template <class Owner>
flatbuffers::Offset<Planes> store_planes(flatbuffers::FlatBufferBuilder& builder, std::span<const Page> pages,
                                         Owner Page::* member, int rows, int first_row = 0) {
  const std::size_t plane = rows * count_splats(pages);
  std::uint8_t* planes = nullptr;
  const auto vector = builder.CreateUninitializedVector(plane * sizeof(float), &planes);
  for (int r = first_row; r < first_row + rows; ++r) {
    for (const Page& page : pages) {
      const std::span values = std::span((*(page.*member))[r]).first(page.record.count);
      for (std::size_t byte = 0; byte < sizeof(float); ++byte) {
        std::ranges::transform(values, planes + byte * plane, [byte](float value) {
          return std::uint8_t(std::bit_cast<std::uint32_t>(value) >> (8 * byte));
        });
      }
      planes += values.size();
    }
  }
  return vector;
}

void check_planes(const Planes& planes, std::size_t splats, int rows) {
  const std::size_t bytes = rows * splats * sizeof(float);
  if (planes.size() != bytes)
    fail(Status::corrupt, "its planes have {} bytes, and its pages need {}", planes.size(), bytes);
}

// Fills `count` lanes from the splat `first` of `splats`.
void load_planes(const Planes& planes, std::size_t first, std::size_t splats, std::size_t count,
                 std::span<Row> rows) {
  const std::size_t plane = rows.size() * splats;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const std::uint8_t* in = planes.data() + r * splats + first;
    for (std::size_t i = 0; i < count; ++i) {
      rows[r][i] = std::bit_cast<float>(std::uint32_t{in[i]} | std::uint32_t{in[plane + i]} << 8 |
                                        std::uint32_t{in[2 * plane + i]} << 16 |
                                        std::uint32_t{in[3 * plane + i]} << 24);
    }
  }
}

constexpr int kEchoRows = row::end - row::echo;
constexpr float kEchoSteps = 255;  // In a compact tile.

bool has_echoes(const Page& page) {
  return std::ranges::any_of(std::span(*page.splats).subspan(row::echo), [&](const Row& values) {
    return std::ranges::any_of(std::span(values).first(page.record.count), [](float x) { return x != 0; });
  });
}

// Null if all are zero.
flatbuffers::Offset<Planes> store_echoes(flatbuffers::FlatBufferBuilder& builder, std::span<const Page> pages,
                                         fb::Encoding encoding) {
  if (std::ranges::none_of(pages, has_echoes)) return {};
  if (encoding == fb::Encoding::exact)
    return store_planes(builder, pages, &Page::splats, kEchoRows, row::echo);
  std::vector<std::uint8_t> planes;
  for (int r = row::echo; r < row::end; ++r) {
    for (const Page& page : pages) {
      for (const float value : std::span((*page.splats)[r]).first(page.record.count))
        planes.push_back(std::uint8_t(std::lround(value * kEchoSteps)));
    }
  }
  return builder.CreateVector(planes);
}

// Of one page, as load_planes() does.
void load_echoes(const fb::Tile& tile, std::size_t first, std::size_t splats, const Page& page) {
  const Planes& planes = *tile.echoes();
  const bool is_exact = tile.encoding() == fb::Encoding::exact;
  const std::size_t bytes = kEchoRows * splats * (is_exact ? sizeof(float) : 1);
  if (planes.size() != bytes)
    fail(Status::corrupt, "its echoes have {} bytes, and its pages need {}", planes.size(), bytes);
  const std::span<Row> rows = std::span(*page.splats).subspan(row::echo);
  if (is_exact) return load_planes(planes, first, splats, page.record.count, rows);
  for (std::size_t r = 0; r < rows.size(); ++r) {
    std::ranges::transform(std::span(planes.data() + r * splats + first, page.record.count), rows[r].begin(),
                           [](std::uint8_t steps) { return float(steps) / kEchoSteps; });
  }
}

void check_encoding(fb::Encoding encoding, fb::Encoding latest) {
  if (encoding > latest) {
    fail(Status::version, "it has encoding {}, which needs a later release", int(encoding));
  }
}

flatbuffers::Offset<fb::Page> store_record(flatbuffers::FlatBufferBuilder& builder, const PageRecord& record,
                                           float step) {
  const fb::Vec3d origin = stored(record.origin);
  const fb::PageBound bound(stored(record.bound.min), stored(record.bound.max), record.bound.max_log_scale);
  return fb::CreatePage(builder, record.id, record.count, &origin, &bound, step, record.grain);
}

PageRecord load_record(const fb::Page& page) {
  const fb::PageBound& bound = *page.bound();
  const PageRecord record{page.id(),
                          page.count(),
                          loaded(*page.origin()),
                          {loaded(bound.min()), loaded(bound.max()), bound.max_log_scale()},
                          page.grain()};
  check_splat_count(record);
  if (!(record.grain >= 0) || !std::isfinite(record.grain))
    fail(Status::corrupt, "page {} has a grain of {}", record.id, record.grain);
  return record;
}

}  // namespace

Entry describe_tile(std::span<const Page> pages) {
  Entry entry{.tiles = 1, .splats = count_splats(pages)};
  for (const Page& page : pages) {
    entry.centres.include(page.tight_centres());
    entry.reach = std::max(entry.reach, extent_of(page.record).reach);
  }
  return entry;
}

Bytes encode_tile(std::span<const Page> pages, int sh_degree) {
  flatbuffers::FlatBufferBuilder builder(sizeof(SplatRows) * (pages.size() + 1));
  std::vector<flatbuffers::Offset<fb::Page>> offsets;
  for (const Page& page : pages) offsets.push_back(store_record(builder, page.record, 0));
  const auto records = builder.CreateVector(offsets);
  const auto planes = store_planes(builder, pages, &Page::splats, row::count(sh_degree));
  const auto echoes = store_echoes(builder, pages, fb::Encoding::exact);
  return finish_payload(builder, fb::CreateTile(builder, records, std::uint8_t(sh_degree),
                                                fb::Encoding::exact, planes, {}, echoes));
}

Bytes encode_compact_tile(std::span<const Page> pages, int sh_degree) {
  const CompactTile tile = quantise(pages, sh_degree);
  flatbuffers::FlatBufferBuilder builder;
  // A buffer is built from its end, which is where pack_chunk() expects planes.
  const auto planes = builder.CreateVector(tile.planes);
  const auto echoes = store_echoes(builder, pages, fb::Encoding::compact);
  std::vector<flatbuffers::Offset<fb::Page>> offsets(pages.size());
  for (std::size_t page = 0; page < pages.size(); ++page)
    offsets[page] = store_record(builder, tile.records[page], tile.steps[page]);
  const auto records = builder.CreateVector(offsets);
  const auto rows = builder.CreateVectorOfStructs(tile.rows);
  return finish_payload(builder, fb::CreateTile(builder, records, std::uint8_t(sh_degree),
                                                fb::Encoding::compact, planes, rows, echoes));
}

std::vector<Page> decode_tile(const Bytes& payload, int max_sh_degree) {
  const auto& tile = verified<fb::Tile>(payload);
  check_encoding(tile.encoding(), fb::Encoding::compact);
  if (tile.sh_degree() > max_sh_degree) {
    fail(Status::corrupt, "its SH degree, {}, is above the scene's", tile.sh_degree());
  }
  check_page_count(tile.pages()->size());
  std::size_t splats = 0;
  for (const fb::Page* page : *tile.pages()) splats += load_record(*page).count;
  const bool is_compact = tile.encoding() == fb::Encoding::compact;
  const int rows = row::count(tile.sh_degree());
  is_compact ? check_quantisers(tile, splats) : check_planes(*tile.planes(), splats, rows);

  // Each page is made, filled and checked while it is in the processor's cache.
  std::vector<Page> pages;
  std::size_t first = 0;
  for (const fb::Page* stored : *tile.pages()) {
    const Page& page = pages.emplace_back(Page{load_record(*stored)});
    is_compact
        ? dequantise(tile, *stored, first, splats, *page.splats)
        : load_planes(*tile.planes(), first, splats, page.record.count, std::span(*page.splats).first(rows));
    if (tile.echoes() != nullptr) load_echoes(tile, first, splats, page);
    check_splats(page, tile.sh_degree());
    check_bound(page);
    first += page.record.count;
  }
  return pages;
}

Bytes encode_optimiser(std::span<const Page> pages) {
  flatbuffers::FlatBufferBuilder builder;
  const auto planes = store_planes(builder, pages, &Page::optimiser, optimiser_row::count);
  return finish_payload(builder,
                        fb::CreateOptimiser(builder, optimiser_row::count, fb::Encoding::exact, planes));
}

void decode_optimiser(const Bytes& payload, std::span<Page> pages) {
  const auto& table = verified<fb::Optimiser>(payload);
  check_encoding(table.encoding(), fb::Encoding::exact);
  if (table.rows() != optimiser_row::count) {
    fail(Status::version, "it has {} rows, and this release trains with {}", table.rows(),
         optimiser_row::count);
  }
  const std::size_t splats = count_splats(pages);
  check_planes(*table.planes(), splats, optimiser_row::count);
  std::size_t first = 0;
  for (Page& page : pages) {
    page.optimiser = std::make_unique<OptimiserRows>();
    load_planes(*table.planes(), first, splats, page.record.count, *page.optimiser);
    check_optimiser(page);
    first += page.record.count;
  }
}

}  // namespace msp::mscene
