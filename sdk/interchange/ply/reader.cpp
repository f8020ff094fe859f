#include <algorithm>
#include <atomic>

#include "core/error.h"
#include "interchange/intake.h"
#include "interchange/ply.h"
#include "interchange/ply/comments.h"
#include "interchange/ply/compressed_reader.h"
#include "interchange/ply/dialect.h"

namespace msp::ply {
namespace {

const Element& find_vertices(const Header& header) {
  const auto found = std::ranges::find(header.elements, "vertex", &Element::name);
  if (found == header.elements.end())
    fail(Status::unsupported, "it holds no splats: there is no vertex element");
  return *found;
}

std::shared_ptr<const SceneSource> read_plain(const Cursor& data, const Header& header,
                                              const Element& vertices, const Workspace& workspace,
                                              const Monitor& monitor) {
  const std::string& name = data.source().name();
  const Dialect dialect(vertices);
  Rows rows(data, header, vertices);
  if (dialect.has_filter()) {
    monitor.warn(name +
                 ": Mip-Splatting trains with a narrower screen filter, so it will look a little softer");
  }
  Remarks remarks{{.sh_degree = usable_sh_degree(dialect.stored_sh_degree(), name, monitor),
                   .antialiased = dialect.has_filter()}};
  apply_comments(header.comments, name, monitor, remarks);

  Intake intake(name, vertices.count, remarks.appearance.sh_degree, workspace, monitor);
  const bool moved = length(remarks.origin) != 0;
  std::atomic<std::uint64_t> more_than_opaque = 0;
  while (const std::uint64_t count = std::min(rows.left(), kRowsAtOnce)) {
    const Table table = rows.next(count);
    intake.read(count, [&](std::uint64_t row, std::span<Splat> splats) {
      for (Splat& splat : splats) {
        splat = dialect.splat(table, row);
        if (moved) splat.position = splat.position + remarks.origin;  // Adding 0 would turn -0 into 0.
        if (dialect.is_more_than_opaque(table, row++)) ++more_than_opaque;
      }
    });
  }
  warn_of_opacity_above_one(more_than_opaque, name, monitor);
  rows.warn_of_surplus(monitor);
  return std::move(intake).finish({remarks.appearance, remarks.georeference, {}, rows.offset()});
}

}  // namespace
}  // namespace msp::ply

namespace msp {

std::shared_ptr<const SceneSource> read_ply(const Input& input, const OpenOptions& options,
                                            const Monitor& monitor) {
  ply::Cursor cursor(*input.bytes);
  const ply::Header header = ply::read_header(cursor);
  const ply::Element& vertices = ply::find_vertices(header);
  const auto read = ply::is_compressed(vertices) ? ply::read_compressed : ply::read_plain;
  return read(cursor, header, vertices, options.workspace, monitor);
}

}  // namespace msp
