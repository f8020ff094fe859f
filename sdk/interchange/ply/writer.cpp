#include <algorithm>

#include "interchange/ply.h"
#include "interchange/ply/comments.h"
#include "scene/georeference_check.h"
#include "scene/in_order.h"
#include "scene/quantile.h"
#include "scene/sample.h"
#include "scene/validity.h"

namespace msp::ply {
namespace {

// Rounding counts as a loss when it moves a splat by this share of its longest sigma, and as worth a warning
// when that happens to this share of the splats.
constexpr double kNoticeableShift = 0.1;
constexpr double kNoticeableShare = 0.01;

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

// Zero, unless most of the scene is far from there, both for a float and for its own size.
Vec3d choose_origin(const SceneSource& scene) {
  constexpr double kFar = 1e4;  // Where a float's step is 0.001.
  constexpr double kFarInSizes = 10;
  constexpr std::uint64_t kSampledTiles = 16;
  const SceneSummary& summary = scene.summary();
  if (summary.splats == 0 || max_element(max(summary.centres.max, summary.centres.min * -1.0)) < kFar)
    return {};
  std::vector<Vec3d> points = sample_centres(scene, kSampledTiles);
  std::erase_if(points, [](const Vec3d& point) { return !is_finite(point); });  // The save refuses them.
  if (points.empty()) return {};
  const Vec3d middle = quantile_of(points, 0.5);
  const double size = quantile_of(points, 0.5, [&](const Vec3d& point) { return length(point - middle); });
  if (length(middle) < std::max(kFar, kFarInSizes * size)) return {};
  return {std::round(middle.x), std::round(middle.y), std::round(middle.z)};
}

std::string format_header(const SceneSummary& summary, const Vec3d& origin, std::span<const Column> columns) {
  std::string header =
      fmt::format("ply\nformat binary_little_endian 1.0\n{}element vertex {}\n",
                  format_comments({summary.appearance, origin, summary.georeference}), summary.splats);
  for (const Column& column : columns) header += fmt::format("property float {}\n", column.name);
  return header + "end_header\n";
}

struct Rounding {
  std::uint64_t noticeable = 0;  // Splats.
  double largest_shift = 0;
};

struct Block {
  std::vector<float> values;
  Rounding rounding;
};

void append_splat(const Page& page, std::uint32_t lane, const Vec3d& origin, std::span<const Column> columns,
                  Block& block) {
  const SplatRows& rows = *page.splats;
  const std::size_t first = block.values.size();
  for (const Column& column : columns) block.values.push_back(column.row ? rows[*column.row][lane] : 0);
  double shift = 0;
  float log_scale = -HUGE_VALF;
  for (int axis = 0; axis < 3; ++axis) {
    log_scale = std::max(log_scale, rows[row::log_scale + axis][lane]);
    const double offset = page.record.origin[axis] - origin[axis];
    if (offset == 0) continue;  // Adding it would turn -0 into 0.
    float& position = block.values[first + axis];
    const double exact = offset + position;
    position = float(exact);
    shift = std::max(shift, std::abs(position - exact));
  }
  block.rounding.largest_shift = std::max(block.rounding.largest_shift, shift);
  if (shift > kNoticeableShift * std::exp(log_scale)) ++block.rounding.noticeable;
}

}  // namespace
}  // namespace msp::ply

namespace msp {

void write_ply(const SceneSource& scene, OutputFile& file, const Monitor& monitor) {
  using namespace ply;
  const SceneSummary& summary = scene.summary();
  const std::string refusal = file.name() + ": cannot save the scene";
  with_context(refusal, [&] { check_appearance(summary.appearance); });
  const std::vector<Column> columns = make_columns(summary.appearance.sh_degree);
  if (summary.georeference) with_context(refusal, [&] { check_georeference(*summary.georeference); });
  const Vec3d origin = choose_origin(scene);
  if (length(origin) != 0) {
    monitor.info(fmt::format("{}: positions are written about ({}, {}, {}), as its header says", file.name(),
                             origin.x, origin.y, origin.z));
  }
  file.write(format_header(summary, origin, columns));

  Rounding rounding;
  process_in_order(
      summary.tiles, "saving", monitor,
      [&](std::uint64_t index) {
        const std::vector<Page> pages = scene.read_tile(index, WithOptimiser::no);
        Block block;
        block.values.reserve(pages.size() * kPageSize * columns.size());
        for (const Page& page : pages) {
          with_context(refusal, [&] { check_splats(page, summary.appearance.sh_degree); });
          for (std::uint32_t lane = 0; lane < page.record.count; ++lane)
            append_splat(page, lane, origin, columns, block);
        }
        return block;
      },
      [&](const Block& block) {
        file.write(std::as_bytes(std::span(block.values)));
        rounding.noticeable += block.rounding.noticeable;
        rounding.largest_shift = std::max(rounding.largest_shift, block.rounding.largest_shift);
      });

  if (double(rounding.noticeable) > kNoticeableShare * double(summary.splats)) {
    monitor.warn(fmt::format(
        "{}: the scene reaches too far from the origin for the floats of a PLY: {} of {} splats move "
        "noticeably, by up to {:.2g}; a .mscene keeps them in place",
        file.name(), rounding.noticeable, summary.splats, rounding.largest_shift));
  }
}

}  // namespace msp
