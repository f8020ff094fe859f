#include "capture/point_cloud.h"

#include <algorithm>

#include "core/file.h"
#include "interchange/ply/table.h"
#include "scene/validity.h"

namespace msp {
namespace {

constexpr double kGrey = 128;

// What takes a colour of this type to 0 to 255.
double colour_scale(ply::Type type) {
  if (type == ply::Type::f32 || type == ply::Type::f64) return 255;
  return type == ply::Type::u16 ? 1.0 / 257 : 1;
}

std::vector<SeedPoint> read_vertices(const ByteSource& source, const Monitor& monitor) {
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
  const ply::Table table(cursor, header, *vertices, monitor);

  std::vector<SeedPoint> points;
  points.reserve(vertices->count);
  for (std::uint64_t row = 0; row < vertices->count; ++row) {
    const Vec3d at{table.value(row, position[0]), table.value(row, position[1]),
                   table.value(row, position[2])};
    const auto channel = [&](const std::optional<std::size_t>& column) {
      return colour_channel(
          column ? table.value(row, *column) * colour_scale(vertices->properties[*column].type) : kGrey);
    };
    if (std::isfinite(at.x + at.y + at.z))
      points.push_back({at, {channel(colour[0]), channel(colour[1]), channel(colour[2])}});
  }
  return points;
}

}  // namespace

std::vector<SeedPoint> read_ply_points(const std::filesystem::path& file, const Monitor& monitor) {
  return with_context(file.string(), [&] { return read_vertices(*open_file(file), monitor); });
}

}  // namespace msp
