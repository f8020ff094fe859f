#include "scene/mscene/tile.h"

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

// Calls visit(values of a row, how many, their offset within a plane).
template <class Rows, class Visit>
void for_each_run(std::span<const Page> pages, std::unique_ptr<Rows> Page::* member, int rows,
                  const Visit& visit) {
  std::size_t offset = 0;
  for (int r = 0; r < rows; ++r) {
    for (const Page& page : pages) {
      visit((*(page.*member))[r].data(), page.record.count, offset);
      offset += page.record.count;
    }
  }
}

template <class Rows>
flatbuffers::Offset<Planes> store_planes(flatbuffers::FlatBufferBuilder& builder, std::span<const Page> pages,
                                         std::unique_ptr<Rows> Page::* member, int rows) {
  const std::size_t plane = rows * count_splats(pages);
  std::uint8_t* planes = nullptr;
  const auto vector = builder.CreateUninitializedVector(plane * sizeof(float), &planes);
  for_each_run(pages, member, rows, [=](const float* values, std::size_t count, std::size_t offset) {
    for (std::size_t byte = 0; byte < sizeof(float); ++byte) {
      std::uint8_t* out = planes + byte * plane + offset;
      for (std::size_t i = 0; i < count; ++i) out[i] = std::bit_cast<std::uint32_t>(values[i]) >> (8 * byte);
    }
  });
  return vector;
}

template <class Rows>
void load_planes(const Planes& planes, std::span<const Page> pages, std::unique_ptr<Rows> Page::* member,
                 int rows) {
  const std::size_t plane = rows * count_splats(pages);
  if (planes.size() != plane * sizeof(float)) {
    fail(Status::corrupt, "its planes have {} bytes, and its pages need {}", planes.size(),
         plane * sizeof(float));
  }
  for_each_run(pages, member, rows, [&planes, plane](float* values, std::size_t count, std::size_t offset) {
    const std::uint8_t* in = planes.data() + offset;
    for (std::size_t i = 0; i < count; ++i) {
      values[i] = std::bit_cast<float>(std::uint32_t{in[i]} | std::uint32_t{in[plane + i]} << 8 |
                                       std::uint32_t{in[2 * plane + i]} << 16 |
                                       std::uint32_t{in[3 * plane + i]} << 24);
    }
  });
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
  return finish_payload(
      builder, fb::CreateTile(builder, records, std::uint8_t(sh_degree), fb::Encoding::exact, planes));
}

Bytes encode_compact_tile(std::span<const Page> pages, int sh_degree) {
  const CompactTile tile = quantise(pages, sh_degree);
  flatbuffers::FlatBufferBuilder builder;
  // A buffer is built from its end, which is where pack_chunk() expects planes.
  const auto planes = builder.CreateVector(tile.planes);
  std::vector<flatbuffers::Offset<fb::Page>> offsets(pages.size());
  for (std::size_t page = 0; page < pages.size(); ++page)
    offsets[page] = store_record(builder, tile.records[page], tile.steps[page]);
  const auto records = builder.CreateVector(offsets);
  const auto rows = builder.CreateVectorOfStructs(tile.rows);
  return finish_payload(builder, fb::CreateTile(builder, records, std::uint8_t(sh_degree),
                                                fb::Encoding::compact, planes, rows));
}

std::vector<Page> decode_tile(const Bytes& payload, int max_sh_degree) {
  const auto& tile = verified<fb::Tile>(payload);
  check_encoding(tile.encoding(), fb::Encoding::compact);
  if (tile.sh_degree() > max_sh_degree) {
    fail(Status::corrupt, "its SH degree, {}, is above the scene's", tile.sh_degree());
  }
  check_page_count(tile.pages()->size());
  std::vector<Page> pages;
  for (const fb::Page* page : *tile.pages()) {
    const fb::PageBound& bound = *page->bound();
    const PageRecord record{page->id(),
                            page->count(),
                            loaded(*page->origin()),
                            {loaded(bound.min()), loaded(bound.max()), bound.max_log_scale()},
                            page->grain()};
    if (!(record.grain >= 0 && record.grain <= kMaxCoordinate))
      fail(Status::corrupt, "page {} has a grain of {}", record.id, record.grain);
    check_splat_count(record);
    pages.push_back({record});
  }
  if (tile.encoding() == fb::Encoding::compact) {
    dequantise(tile, pages);
  } else {
    load_planes(*tile.planes(), pages, &Page::splats, row::count(tile.sh_degree()));
  }
  for (const Page& page : pages) {
    check_splats(page, tile.sh_degree());
    check_bound(page);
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
  for (Page& page : pages) page.optimiser = std::make_unique<OptimiserRows>();
  load_planes(*table.planes(), pages, &Page::optimiser, optimiser_row::count);
  for (const Page& page : pages) check_optimiser(page);
}

}  // namespace msp::mscene
