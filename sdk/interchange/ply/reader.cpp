#include <algorithm>
#include <atomic>
#include <limits>

#include "core/parallel.h"
#include "interchange/ply.h"
#include "interchange/ply/comments.h"
#include "interchange/ply/dialect.h"
#include "scene/page_store.h"
#include "scene/paging.h"
#include "scene/validity.h"

namespace msp::ply {
namespace {

constexpr std::uint64_t kMaxSplats = std::numeric_limits<std::uint32_t>::max();

bool is_valid(const Splat& splat) {
  const Quat<float>& q = splat.rotation;
  // Half the range, so that rounding to a page's floats cannot take a centre out of it.
  return is_in_range(splat.position * 2.0) && is_finite(splat.log_scale) && std::isfinite(splat.opacity) &&
         std::isfinite(q.w) && is_finite(Vec3f{q.x, q.y, q.z}) &&
         std::ranges::all_of(splat.sh, is_finite<float>);
}

const Element& find_vertices(const Header& header) {
  const auto found = std::ranges::find(header.elements, "vertex", &Element::name);
  if (found == header.elements.end())
    fail(Status::unsupported, "it holds no splats: there is no vertex element");
  if (found->count > kMaxSplats) {
    fail(Status::unsupported, "its header lists {} splats; the limit for a PLY is {}", found->count,
         kMaxSplats);
  }
  return *found;
}

std::vector<Page> page_valid_rows(const Table& table, std::uint64_t count, const Dialect& dialect,
                                  const Vec3d& origin, const std::string& name, const Monitor& monitor) {
  const bool moved = length(origin) != 0;
  const auto splat_at = [&](std::uint64_t row) {
    Splat splat = dialect.splat(table, row);
    if (moved) splat.position = splat.position + origin;  // Adding 0 would turn -0 into 0.
    return splat;
  };
  std::vector<Placement> placements(count);
  std::atomic<std::uint64_t> more_than_opaque = 0;
  for_each_index("checking splats", count, [&](std::uint64_t row) {
    const Splat splat = splat_at(row);
    placements[row] = {splat.position, is_valid(splat) ? max_element(splat.log_scale) : NAN};
    if (dialect.is_more_than_opaque(table, row)) ++more_than_opaque;
  });
  std::vector<std::uint32_t> rows;
  rows.reserve(count);
  for (std::uint64_t row = 0; row < count; ++row) {
    if (std::isnan(placements[row].max_log_scale)) continue;
    placements[rows.size()] = placements[row];
    rows.push_back(std::uint32_t(row));
  }
  placements.resize(rows.size());
  if (rows.size() < count) {
    monitor.warn(fmt::format("{}: dropped {} of {} splats, whose values are NaN or out of range", name,
                             count - rows.size(), count));
  }
  if (more_than_opaque > 0) {
    monitor.warn(fmt::format("{}: the opacity of {} splats is above 1, and is cut to 1", name,
                             more_than_opaque.load()));
  }
  return make_pages(placements, [&](std::size_t index) { return splat_at(rows[index]); });
}

std::shared_ptr<const SceneSource> read(const ByteSource& source, const Monitor& monitor) {
  const std::string& name = source.name();
  Cursor cursor(source);
  const Header header = read_header(cursor);
  const Element& vertices = find_vertices(header);
  const Dialect dialect(vertices);
  const Table table(cursor, header, vertices, monitor);

  if (&vertices == &header.elements.back() &&
      (header.encoding == Encoding::ascii ? !cursor.next_words().empty() : cursor.remaining() > 0)) {
    monitor.warn(
        fmt::format("{}: ignoring data after the {} splats that its header lists", name, vertices.count));
  }
  if (dialect.stored_sh_degree() > dialect.sh_degree()) {
    monitor.warn(fmt::format("{}: its SH degree, {}, is cut to {}", name, dialect.stored_sh_degree(),
                             dialect.sh_degree()));
  }
  if (dialect.has_filter()) {
    monitor.warn(name +
                 ": Mip-Splatting trains with a narrower screen filter, so it will look a little softer");
  }
  Remarks remarks{{.sh_degree = dialect.sh_degree(), .antialiased = dialect.has_filter()}};
  apply_comments(header.comments, name, monitor, remarks);
  return std::make_shared<PageStore>(
      remarks.appearance, page_valid_rows(table, vertices.count, dialect, remarks.origin, name, monitor),
      std::nullopt, cursor.offset(), remarks.georeference);
}

}  // namespace
}  // namespace msp::ply

namespace msp {

std::shared_ptr<const SceneSource> read_ply(const ByteSource& source, const Monitor& monitor) {
  return with_context(source.name(), [&] { return ply::read(source, monitor); });
}

}  // namespace msp
