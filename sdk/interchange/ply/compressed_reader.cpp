#include "interchange/ply/compressed_reader.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "interchange/intake.h"
#include "interchange/ply/comments.h"
#include "interchange/ply/packing.h"
#include "interchange/ply/sh_columns.h"
#include "interchange/values.h"

namespace msp::ply {
namespace {

static_assert(kRowsAtOnce % kChunkSplats == 0 && Intake::kBatch % kChunkSplats == 0);

std::uint64_t chunks_for(std::uint64_t splats) {
  return splats / kChunkSplats + (splats % kChunkSplats != 0 ? 1 : 0);
}

// Null if there is none.
const Element* find_element(const Header& header, std::string_view name, std::uint64_t rows) {
  const auto found = std::ranges::find(header.elements, name, &Element::name);
  if (found == header.elements.end()) return nullptr;
  if (found->count != rows)
    fail(Status::corrupt, "its header lists {} rows of {}, but its splats need {}", found->count, name, rows);
  return &*found;
}

void require_type(const Element& element, std::size_t index, Type type, const char* type_name) {
  if (element.properties[index].type != type)
    fail(Status::corrupt, "a compressed PLY has only {} in its {} element", type_name, element.name);
}

class Columns {
 public:
  Columns(const Element& chunks, const Element& vertices) {
    // Early files have no range of colours.
    const std::size_t ranges = chunks.find("min_r") ? kChunkProperties.size() : kChunkProperties.size() - 6;
    for (std::size_t i = 0; i < ranges; ++i) chunk_.push_back(require(chunks, kChunkProperties[i]));
    for (std::size_t i = 0; i < packed_.size(); ++i) {
      packed_[i] = require(vertices, kPackedProperties[i]);
      require_type(vertices, packed_[i], Type::u32, "uint");
    }
  }

  Chunk chunk(const Table& table, std::uint64_t row) const {
    auto values = std::bit_cast<std::array<float, kChunkProperties.size()>>(Chunk{.colour = {{}, {1, 1, 1}}});
    for (std::size_t i = 0; i < chunk_.size(); ++i) values[i] = float(table.value(row, chunk_[i]));
    return std::bit_cast<Chunk>(values);
  }

  Packed packed(const Table& table, std::uint64_t row) const {
    const auto word = [&](int index) { return nearest_code(table.value(row, packed_[index]), UINT32_MAX); };
    return {word(0), word(1), word(2), word(3)};
  }

 private:
  std::vector<std::size_t> chunk_;
  std::array<std::size_t, kPackedProperties.size()> packed_{};
};

}  // namespace

bool is_compressed(const Element& vertices) { return vertices.find(kPackedProperties[0]).has_value(); }

std::shared_ptr<const SceneSource> read_compressed(const Cursor& data, const Header& header,
                                                   const Element& vertices, const Workspace& workspace,
                                                   const Monitor& monitor) {
  const std::string& name = data.source().name();
  const Element* chunks = find_element(header, "chunk", chunks_for(vertices.count));
  if (chunks == nullptr) fail(Status::corrupt, "it is a compressed PLY with no chunk element");
  const Columns columns(*chunks, vertices);
  const Element* sh = find_element(header, "sh", vertices.count);
  const ShColumns sh_columns(sh != nullptr ? *sh : Element{});
  Rows chunk_rows(data, header, *chunks), vertex_rows(data, header, vertices);
  std::optional<Rows> sh_rows;
  if (sh != nullptr) {
    for (std::size_t i = 0; i < sh->properties.size(); ++i) require_type(*sh, i, Type::u8, "uchar");
    sh_rows.emplace(data, header, *sh);
  }
  Remarks remarks{{.sh_degree = usable_sh_degree(sh_columns.stored_degree(), name, monitor)}};
  apply_comments(header.comments, name, monitor, remarks);

  Intake intake(name, vertices.count, remarks.appearance.sh_degree, workspace, monitor);
  while (const std::uint64_t count = std::min(vertex_rows.left(), kRowsAtOnce)) {
    const Table chunk_table = chunk_rows.next(chunks_for(count)), vertex_table = vertex_rows.next(count);
    const std::optional<Table> sh_table = sh_rows ? std::optional(sh_rows->next(count)) : std::nullopt;
    intake.read(count, [&](std::uint64_t row, std::span<Splat> splats) {
      Chunk chunk;
      for (Splat& splat : splats) {
        if (row % kChunkSplats == 0) chunk = columns.chunk(chunk_table, row / kChunkSplats);
        splat = unpack(columns.packed(vertex_table, row), chunk);
        splat.position = splat.position + remarks.origin;
        if (sh_table) sh_columns.load(*sh_table, row, unpack_sh, splat);
        ++row;
      }
    });
  }
  Rows& last = sh_rows ? *sh_rows : vertex_rows;
  last.warn_of_surplus(monitor);
  return std::move(intake).finish({remarks.appearance, remarks.georeference, {}, last.offset()});
}

}  // namespace msp::ply
