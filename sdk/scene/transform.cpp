#include "scene/transform.h"

#include "scene/georeference_check.h"
#include "scene/in_order.h"
#include "scene/lazy_scene.h"
#include "scene/turn.h"

namespace msp {
namespace {

double volume_of(const Mat3d& m) { return dot(cross(m.x, m.y), m.z); }
double scale_of(const Mat3d& m) { return std::cbrt(abs(volume_of(m))); }
Mat3d times(const Mat3d& m, double factor) { return {m.x * factor, m.y * factor, m.z * factor}; }
Mat3d times(const Mat3d& a, const Mat3d& b) { return {a.x * b, a.y * b, a.z * b}; }
Mat3d columns_of(const Mat3d& m) {
  return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

// Not the transpose: a matrix that was printed to a few places would then miss by metres, at map coordinates.
Mat3d inverse_of(const Mat3d& m) {
  return times(columns_of({cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)}), 1 / volume_of(m));
}

void check_in_range(const Vec3d& point) {
  if (!is_in_range(point))
    fail(Status::argument, "the transform takes the scene further than {} from the origin", kMaxCoordinate);
}

// Centres and sizes, which are all that bounds depend on.
void place(Page& page, const Transform& transform) {
  SplatRows& rows = *page.splats;
  const double growth = std::log(scale_of(transform.linear));
  for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
    const Vec3d offset = transform.linear * Vec3d{rows[row::position][lane], rows[row::position + 1][lane],
                                                  rows[row::position + 2][lane]};
    for (int axis = 0; axis < 3; ++axis) {
      rows[row::position + axis][lane] = float(offset[axis]);
      rows[row::log_scale + axis][lane] = float(rows[row::log_scale + axis][lane] + growth);
    }
  }
  page.record.origin = transform(page.record.origin);
  page.record.bound = page.tight_bound();
  page.record.grain = float(std::min(page.record.grain * std::exp(growth), kMaxCoordinate / 2));
  for (const Vec3d& point : {page.record.origin, page.record.centres().min, page.record.centres().max})
    check_in_range(point);
}

Georeference moved(const Georeference& old, const Transform& transform) {
  const double scale = scale_of(transform.linear);
  Georeference result{
      old.crs, times(old.rotation, times(inverse_of(transform.linear), scale)), {}, old.scale / scale};
  result.translation = old.translation - result.to_map(transform.translation);
  check_georeference(result, Status::argument);
  return result;
}

// What training has fitted to a photo is relative to its camera, and so holds still.
void move(Camera& camera, const Transform& transform, const Turn& turn) {
  camera.pose = {times(camera.pose.rotation, columns_of(turn.rotation())), transform(camera.pose.position)};
  check_in_range(camera.pose.position);
  if (camera.lens.model != LensModel::orthographic) return;
  camera.lens.fx /= scale_of(transform.linear);
  camera.lens.fy /= scale_of(transform.linear);
}

SceneTraits moved(SceneTraits traits, const Transform& transform, const Turn& turn, const Monitor& monitor) {
  traits.appearance.near_plane = float(traits.appearance.near_plane * scale_of(transform.linear));
  if (volume_of(transform.linear) < 0) {
    if (std::exchange(traits.georeference, {})) monitor.warn("a mirrored scene loses its georeference");
    if (std::exchange(traits.training, {}))
      monitor.warn("a mirrored scene loses the cameras of its training");
  }
  if (traits.georeference) traits.georeference = moved(*traits.georeference, transform);
  if (traits.training) {
    for (TrainedView& view : traits.training->views) move(view.camera, transform, turn);
  }
  return traits;
}

}  // namespace

void check_transform(const Transform& transform) {
  constexpr double kTolerance = 1e-3;
  const auto [x, y, z] = columns_of(transform.linear);
  if (!is_finite(x) || !is_finite(y) || !is_finite(z) || !is_finite(transform.translation))
    fail(Status::argument, "the transform has a number that is not finite");
  const auto [least, most] = std::minmax({length(x), length(y), length(z)});
  if (least < most * (1 - kTolerance)) {
    fail(Status::argument,
         "the transform has an uneven scale, of {:g}, {:g} and {:g}; splats can only be scaled evenly",
         length(x), length(y), length(z));
  }
  if (least < 1 / kMaxCoordinate || most > kMaxCoordinate)
    fail(Status::argument, "the transform's scale is {:g}, not {} to {}", most, 1 / kMaxCoordinate,
         kMaxCoordinate);
  if (std::max({abs(dot(x, y)), abs(dot(y, z)), abs(dot(z, x))}) > kTolerance * most * most)
    fail(Status::argument,
         "the transform has shear; splats can only be turned, mirrored, scaled evenly and moved");
}

Transform transform_between(const Georeference& from, const Georeference& to) {
  const Mat3d from_map = inverse_of(times(to.rotation, to.scale));
  return {times(from_map, times(from.rotation, from.scale)), from_map * (from.translation - to.translation)};
}

std::shared_ptr<const SceneSource> transform_scene(const std::shared_ptr<const SceneSource>& scene,
                                                   const Transform& transform, const Monitor& monitor) {
  const Turn turn(times(transform.linear, 1 / scale_of(transform.linear)));
  SceneTraits traits = moved(traits_of(*scene), transform, turn, monitor);
  const auto read_placed = [source = scene.get(), transform](std::uint64_t tile) {
    std::vector<Page> pages = source->read_tile(tile, WithOptimiser::no);
    for (Page& page : pages) place(page, transform);
    return pages;
  };
  const auto summarise = [&](std::uint64_t index) {
    TileSummary tile;
    for (const Page& page : read_placed(index)) include_page(tile, page.record);
    return tile;
  };
  std::vector<TileSummary> tiles;
  process_in_order(scene->summary().tiles, "moving splats", monitor, summarise,
                   [&](const TileSummary& tile) { tiles.push_back(tile); });
  const auto read = [read_placed, turn, sh_degree = traits.appearance.sh_degree](std::uint64_t tile) {
    std::vector<Page> pages = read_placed(tile);
    for (Page& page : pages) turn.apply(page, sh_degree);
    return pages;
  };
  return std::make_shared<LazyScene>(std::move(traits), std::move(tiles), read, scene);
}

}  // namespace msp
