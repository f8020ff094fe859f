#include "capture/point_cloud.h"

#include <algorithm>

#include "core/file.h"
#include "interchange/ply/comments.h"
#include "interchange/ply/table.h"
#include "scene/validity.h"

namespace msp {
namespace {

// What takes a colour of this type to 0 to 255.
double colour_scale(ply::Type type) {
  if (type == ply::Type::f32 || type == ply::Type::f64) return 255;
  return type == ply::Type::u16 ? 1.0 / 257 : 1;
}

}  // namespace

void read_ply_points(const ByteSource& source, const PointSink& sink, const Monitor& monitor) {
  ply::Cursor cursor(source);
  const ply::Header header = ply::read_header(cursor);
  const auto vertices = std::ranges::find(header.elements, "vertex", &ply::Element::name);
  if (vertices == header.elements.end())
    fail(Status::unsupported, "it holds no points: there is no vertex element");
  const auto coordinate = [&](const char* name) {
    if (const std::optional<std::size_t> column = vertices->find(name)) return *column;
    fail(Status::corrupt, "its vertices have no {}", name);
  };
  const std::array position{coordinate("x"), coordinate("y"), coordinate("z")};
  const std::array colour{vertices->find("red"), vertices->find("green"), vertices->find("blue")};
  ply::Remarks remarks;
  ply::apply_comments(header.comments, source.name(), monitor, remarks);
  ply::skip_to(cursor, header, *vertices);

  ply::Header batch{header.encoding, {}, {*vertices}};
  std::uint64_t& rows = batch.elements.front().count;
  std::vector<SeedPoint> points;
  for (std::uint64_t done = 0; done < vertices->count; done += rows) {
    rows = std::min(kPointsPerBatch, vertices->count - done);
    const ply::Table table(cursor, batch, batch.elements.front(), {});
    points.clear();
    for (std::uint64_t row = 0; row < rows; ++row) {
      const Vec3d at{table.value(row, position[0]), table.value(row, position[1]),
                     table.value(row, position[2])};
      const auto channel = [&](const std::optional<std::size_t>& column) {
        return column ? colour_channel(table.value(row, *column) *
                                       colour_scale(vertices->properties[*column].type))
                      : kNoColour;
      };
      if (std::isfinite(at.x + at.y + at.z))
        points.push_back({at + remarks.origin, {channel(colour[0]), channel(colour[1]), channel(colour[2])}});
    }
    sink(points);
    monitor.progress(kReadingPoints, done + rows, vertices->count);
  }
}

std::vector<SeedPoint> read_ply_points(const std::filesystem::path& file, const Monitor& monitor) {
  std::vector<SeedPoint> points;
  const auto keep = [&](std::span<const SeedPoint> batch) {
    points.insert(points.end(), batch.begin(), batch.end());
  };
  with_context(file.string(), [&] { read_ply_points(*open_file(file), keep, monitor); });
  return points;
}

}  // namespace msp
