// A scene's tiles, for a host that draws or stores them itself.
#include "arguments.h"
#include "handles.h"

using namespace msp;
using namespace msp::api;

namespace {

// A tile's number is its level, above its first tile of the finest level.
constexpr int kLevelShift = 56;

std::uint64_t number_of(const BranchId& id) { return std::uint64_t(id.level) << kLevelShift | id.first_tile; }

struct Found {
  Branch branch;
  std::uint64_t parent = MSP_NO_TILE;
};

Found find_tile(const SceneSource& scene, std::uint64_t number) {
  const BranchId id{number & ((std::uint64_t{1} << kLevelShift) - 1), int(number >> kLevelShift)};
  const SceneSummary& summary = scene.summary();
  if (id.level == 0 || summary.levels == 1 || id.first_tile >= summary.tiles)
    check_index(number, summary.tiles, "tile");
  if (summary.levels == 1) return {{id, 1, scene.tile(number)}};
  Found found;
  for (std::optional<BranchId> above;; above = found.branch.id) {
    const std::vector<Branch> children = scene.branches(above);
    found.branch = *std::prev(std::ranges::upper_bound(
        children, id.first_tile, {}, [](const Branch& child) { return child.id.first_tile; }));
    const bool has_splats = found.branch.own.splats > 0;
    if (found.branch.id == id && has_splats) return found;
    if (found.branch.id.level <= id.level) fail(Status::argument, "the scene has no tile {}", number);
    if (has_splats) found.parent = number_of(found.branch.id);
  }
}

// Interleaves `width` rows into the host's array, from its splat `first`.
template <class T>
void store_rows(T* array, std::size_t first, const Page& page, int first_row, std::size_t width) {
  if (array == nullptr) return;
  const Row* rows = &(*page.splats)[first_row];
  for (std::size_t lane = 0; lane < page.record.count; ++lane) {
    for (std::size_t r = 0; r < width; ++r) array[(first + lane) * width + r] = rows[r][lane];
  }
}

void store_page(const msp_splats& splats, std::size_t first, const Page& page) {
  store_rows(splats.positions, first, page, row::position, 3);
  for (std::size_t lane = 0; splats.positions != nullptr && lane < page.record.count; ++lane) {
    double* position = splats.positions + 3 * (first + lane);
    store3(position, page.record.origin + load3(position));
  }
  store_rows(splats.log_scales, first, page, row::log_scale, 3);
  store_rows(splats.rotations, first, page, row::rotation, 4);
  store_rows(splats.opacities, first, page, row::opacity, 1);
  store_rows(splats.sh, first, page, row::sh, row::count(int(splats.sh_degree)) - row::sh);
}

}  // namespace

msp_status msp_scene_get_tile(const msp_scene* scene, uint64_t tile, msp_tile_info* info) {
  return guard([&] {
    const auto [branch, parent] = find_tile(source_of(scene), tile);
    const msp_tile_info result{.splats = branch.own.splats,
                               .level = std::uint64_t(branch.id.level),
                               .parent = parent,
                               .error = branch.error};
    write_struct(info, with_bounds(result, branch.own.centres), "info");
  });
}

msp_status msp_scene_read_tile(const msp_scene* scene, uint64_t tile, const msp_splats* splats) {
  return guard([&] {
    const msp_splats arrays = read_splats(splats);
    const Branch branch = find_tile(source_of(scene), tile).branch;
    if (arrays.count < branch.own.splats) {
      fail(Status::argument, "splats->count is {}, but tile {} has {} splats", arrays.count, tile,
           branch.own.splats);
    }
    std::size_t first = 0;
    for (const Page& page : source_of(scene).read_branch(branch.id)) {
      if (first + page.record.count > arrays.count)
        fail(Status::internal, "tile {} has more splats than it claims", tile);
      store_page(arrays, first, page);
      first += page.record.count;
    }
  });
}

msp_status msp_scene_select_tiles(const msp_scene* scene, const msp_camera* camera,
                                  const msp_render_options* options, uint64_t* tiles, uint64_t capacity,
                                  uint64_t* count) {
  return guard([&] {
    need(count, "count") = 0;
    if (capacity > 0) need(tiles, "tiles");
    const Camera view = read_camera(camera);
    const Viewpoint viewpoint(view, {view.size}, source_of(scene).summary().appearance.near_plane);
    const std::vector<BranchId> ids =
        choose_branches(source_of(scene), viewpoint, read_stream_options(options).detail());
    std::ranges::transform(std::span(ids).first(std::min(capacity, ids.size())), tiles, number_of);
    *count = ids.size();
  });
}
