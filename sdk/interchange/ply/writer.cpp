#include <fmt/core.h>

#include "interchange/outlet.h"
#include "interchange/ply.h"
#include "interchange/ply/comments.h"
#include "scene/in_order.h"

namespace msp::ply {
namespace {

struct Column {
  std::string name;
  std::optional<int> row;  // None for the normals, which are zero, and there for readers that expect them.
};

std::vector<Column> make_columns(int sh_degree) {
  std::vector<Column> columns{
      {"x", row::position}, {"y", row::position + 1}, {"z", row::position + 2}, {"nx"}, {"ny"}, {"nz"}};
  const auto add = [&](const char* name, int first_row, int count) {
    for (int i = 0; i < count; ++i) columns.push_back({fmt::format("{}_{}", name, i), first_row + i});
  };
  add("f_dc", row::sh, 3);
  const int rest = sh_coefficients(sh_degree) - 1;
  for (int i = 0; i < 3 * rest; ++i) {
    columns.push_back({fmt::format("f_rest_{}", i), row::sh + 3 * (i % rest + 1) + i / rest});
  }
  columns.push_back({"opacity", row::opacity});
  add("scale", row::log_scale, 3);
  add("rot", row::rotation, 4);
  return columns;
}

std::string format_header(const SceneSummary& summary, const Vec3d& origin, std::span<const Column> columns) {
  std::string header =
      fmt::format("ply\nformat binary_little_endian 1.0\n{}element vertex {}\n",
                  format_comments({summary.appearance, origin, summary.georeference}), summary.splats);
  for (const Column& column : columns) header += fmt::format("property float {}\n", column.name);
  return header + "end_header\n";
}

struct Block {
  std::vector<float> values;
  Rounding rounding;
};

void append_splat(const Page& page, std::uint32_t lane, const Vec3d& origin, std::span<const Column> columns,
                  Block& block) {
  const SplatRows& rows = *page.splats;
  const std::size_t first = block.values.size();
  for (const Column& column : columns) block.values.push_back(column.row ? rows[*column.row][lane] : 0);
  Vec3d exact, stored;
  Vec3f log_scale;
  for (int axis = 0; axis < 3; ++axis) {
    log_scale[axis] = rows[row::log_scale + axis][lane];
    const double offset = page.record.origin[axis] - origin[axis];
    if (offset == 0) continue;  // Adding it would turn -0 into 0.
    float& position = block.values[first + axis];
    exact[axis] = offset + position;
    position = float(exact[axis]);
    stored[axis] = position;
  }
  block.rounding.add(exact, stored, log_scale);
}

}  // namespace
}  // namespace msp::ply

namespace msp {

void write_ply(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions&,
               const Monitor& monitor) {
  using namespace ply;
  OutputFile file(path);
  const std::string name = file.name();
  const SceneSummary& summary = scene.summary();
  check_export(summary, {.antialiasing = true, .georeference = true, .background = true}, name, monitor);
  const std::vector<Column> columns = make_columns(summary.appearance.sh_degree);
  const Vec3d origin = choose_origin(scene, name, monitor);
  file.write(format_header(summary, origin, columns));

  Rounding rounding;
  process_in_order(
      summary.tiles, "saving", monitor,
      [&](std::uint64_t index) {
        const std::vector<Page> pages = checked_pages(scene, index, name);
        Block block;
        block.values.reserve(pages.size() * kPageSize * columns.size());
        for (const Page& page : pages) {
          for (std::uint32_t lane = 0; lane < page.record.count; ++lane)
            append_splat(page, lane, origin, columns, block);
        }
        return block;
      },
      [&](const Block& block) {
        file.write(std::as_bytes(std::span(block.values)));
        rounding.add(block.rounding);
      });
  rounding.warn(name, kTooFarForFloats, monitor);
  file.commit();
}

}  // namespace msp
