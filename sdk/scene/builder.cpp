#include "scene/builder.h"

#include <bit>
#include <numeric>

#include "core/memory.h"
#include "core/parallel.h"
#include "scene/cut_tree.h"
#include "scene/lazy_scene.h"
#include "scene/paging.h"

namespace msp {
namespace {

constexpr const char* kStage = "sorting splats";
constexpr std::size_t kBlocksPerTile = kSplatsPerTile / kBlockRecords;
// Beside its record: a splat's placement, the key that it is ordered by, and its place in two orders. The
// rest is room for the blocks that are being read and written.
constexpr std::size_t kSortingBytes = sizeof(Placement) + 40;
constexpr std::size_t kLeastCapacity = 4 * kSplatsPerTile, kMostCapacity = UINT32_MAX;
constexpr std::size_t kMostCells = 1024;

using Order = std::vector<std::uint32_t>;

Order every_index(std::size_t count) {
  Order indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<Placement> placements_of(const SplatList& splats, std::span<const std::uint32_t> members) {
  std::vector<Placement> placements(members.size());
  for_each_index(kStage, members.size(),
                 [&](std::size_t i) { placements[i] = placement_of(splats[members[i]]); });
  return placements;
}

std::span<const std::uint32_t> run_of(std::span<const std::uint32_t> order, std::size_t run,
                                      std::size_t length) {
  return order.subspan(run * length, std::min(length, order.size() - run * length));
}

// What make_page will give, without making the page.
PageRecord record_of(std::span<const Placement> placements, std::span<const std::uint32_t> members) {
  Box centres;
  float max_log_scale = -HUGE_VALF;
  for (const std::uint32_t member : members) {
    centres.include(placements[member].position);
    max_log_scale = std::max(max_log_scale, placements[member].max_log_scale);
  }
  const Vec3d origin = page_origin(centres);
  return {.count = std::uint32_t(members.size()),
          .origin = origin,
          .bound = {cast<float>(centres.min - origin), cast<float>(centres.max - origin), max_log_scale}};
}

// Puts `members` in page order, and appends the tiles that they make.
void sort_into_tiles(const SplatList& splats, Order& members, std::vector<TileSummary>& tiles) {
  const std::vector<Placement> placements = placements_of(splats, members);
  Order order = page_order(placements);
  const std::size_t first = tiles.size();
  tiles.resize(first + (order.size() + kSplatsPerTile - 1) / kSplatsPerTile);
  for_each_index(kStage, tiles.size() - first, [&](std::size_t tile) {
    const auto own = run_of(order, tile, kSplatsPerTile);
    for (std::size_t page = 0; page < pages_for(own.size()); ++page)
      include_page(tiles[first + tile], record_of(placements, page_members(own, page)));
  });
  for (std::uint32_t& index : order) index = members[index];
  members = std::move(order);
}

// `members` are in page order.
std::vector<Page> make_tile(const SplatList& splats, std::span<const std::uint32_t> members,
                            std::uint64_t tile) {
  std::vector<Placement> placements(members.size());
  std::ranges::transform(members, placements.begin(),
                         [&](std::uint32_t i) { return placement_of(splats[i]); });
  const Order order = every_index(members.size());
  std::vector<Page> pages;
  for (std::size_t page = 0; page < pages_for(members.size()); ++page) {
    pages.push_back(
        make_page(placements, order, page, [&](std::size_t i) { return splats.splat(members[i]); }));
    pages.back().record.id = tile * kPagesPerTile + page;
  }
  return pages;
}

// Cuts a pile into cells until each fits in memory, and makes their tiles from the low side up. What would
// not fill a tile is taken from a cell's face on the next cut, and joins the cells across that cut. So tiles
// are full, and still lie together.
class PileSorter {
 public:
  PileSorter(SplatShelf& shelf, std::size_t capacity, std::uint64_t total, const Monitor& monitor)
      : shelf_(shelf), capacity_(capacity), total_(total), monitor_(monitor) {}

  // Returns what is left over, which is nothing without an axis to take it along.
  SplatList sort(Pile& pile, std::optional<int> next_axis) {
    if (pile.size() <= capacity_) return sort_in_memory(pile, next_axis);
    // Cells aim at two thirds full. Each has a block in memory while they are filled.
    const std::size_t count =
        std::min({pile.size() * 3 / 2 / capacity_ + 1, capacity_ / kBlockRecords / 2, kMostCells});
    const CutTree tree(pile, count);
    std::vector<Pile> cells(count, Pile(shelf_));
    std::uint64_t index = 0;
    pile.drain([&](Record record) {
      if (index % kSplatsPerTile == 0) report();
      cells[tree.cell_of(placement_of(record).position, index++)].add(record);
    });
    for (std::size_t cut = 0; cut + 1 < count; ++cut) {
      for (Pile& cell : cells) cell.flush();
      const SplatList left = sort(cells[cut], tree.axis_of(cut));
      for (std::size_t i = 0; i < left.size(); ++i)
        cells[tree.cell_across(cut, placement_of(left[i]).position)].add(left[i]);
    }
    return sort(cells.back(), next_axis);
  }

  std::vector<TileSummary> tiles;
  std::vector<SplatShelf::Block> blocks;  // In page order. All but the last are full.

 private:
  void report() const { monitor_.progress(kStage, std::min(total_, tiles.size() * kSplatsPerTile), total_); }

  SplatList sort_in_memory(Pile& pile, std::optional<int> next_axis) {
    SplatList splats(shelf_.record_bytes()), left(shelf_.record_bytes());
    pile.drain([&](Record record) { splats.push_back(record); });
    Order members = every_index(splats.size());
    if (next_axis) {
      const std::size_t kept = members.size() / kSplatsPerTile * kSplatsPerTile;
      std::vector<double> along(members.size());
      for (const std::uint32_t i : members) along[i] = placement_of(splats[i]).position[*next_axis];
      std::ranges::nth_element(members, members.begin() + std::ptrdiff_t(kept), {},
                               [&](std::uint32_t i) { return along[i]; });
      for (const std::uint32_t i : std::span(members).subspan(kept)) left.push_back(splats[i]);
      members.resize(kept);
    }
    sort_into_tiles(splats, members, tiles);
    shelve(splats, members);
    report();
    return left;
  }

  void shelve(const SplatList& splats, const Order& order) {
    const std::size_t first = blocks.size();
    for (std::size_t done = 0; done < order.size(); done += kBlockRecords)
      blocks.push_back(shelf_.reserve(std::min(kBlockRecords, order.size() - done)));
    for_each_index(kStage, blocks.size() - first, [&](std::size_t block) {
      std::vector<std::byte> bytes;
      bytes.reserve(kBlockRecords * shelf_.record_bytes());
      for (const std::uint32_t i : run_of(order, block, kBlockRecords))
        bytes.insert(bytes.end(), splats[i].begin(), splats[i].end());
      shelf_.write(blocks[first + block], bytes);
    });
  }

  SplatShelf& shelf_;
  std::size_t capacity_;
  std::uint64_t total_;
  const Monitor& monitor_;
};

std::shared_ptr<const SceneSource> scene_in_memory(SplatList splats, SceneTraits traits,
                                                   const Monitor& monitor) {
  Order order = every_index(splats.size());
  std::vector<TileSummary> tiles;
  monitor.progress(kStage, 0, splats.size());
  sort_into_tiles(splats, order, tiles);
  monitor.progress(kStage, splats.size(), splats.size());
  return std::make_shared<LazyScene>(
      std::move(traits), std::move(tiles),
      [splats = std::move(splats), order = std::move(order)](std::uint64_t tile) {
        return make_tile(splats, run_of(order, tile, kSplatsPerTile), tile);
      });
}

std::shared_ptr<const SceneSource> scene_on_shelf(std::shared_ptr<const SplatShelf> shelf, PileSorter sorted,
                                                  SceneTraits traits) {
  auto read = [shelf = std::move(shelf), blocks = std::move(sorted.blocks)](std::uint64_t tile) {
    SplatList splats(shelf->record_bytes());
    const std::size_t end = std::min((tile + 1) * kBlocksPerTile, blocks.size());
    for (std::size_t block = tile * kBlocksPerTile; block < end; ++block)
      shelf->read(blocks[block], [&](Record record) { splats.push_back(record); });
    return make_tile(splats, every_index(splats.size()), tile);
  };
  return std::make_shared<LazyScene>(std::move(traits), std::move(sorted.tiles), std::move(read));
}

}  // namespace

std::uint64_t Workspace::budget() const {
  // A power of two, so that small changes in what is free seldom change how a scene is sorted.
  return host_bytes ? *host_bytes : std::bit_floor(available_host_bytes() / 3 * 2);
}

struct SceneBuilder::State {
  std::filesystem::path spill_folder;
  std::size_t record_bytes;
  std::size_t capacity;  // The most splats that are sorted in memory.
  SplatList in_memory{record_bytes};
  // Once there are more, these have them all.
  std::shared_ptr<SplatShelf> shelf;
  std::optional<Pile> pile;

  void spill() {
    shelf = std::make_shared<SplatShelf>(spill_folder, record_bytes);
    pile.emplace(*shelf);
    for (std::size_t index = 0; index < in_memory.size(); ++index) pile->add(in_memory[index]);
    in_memory = SplatList(record_bytes);
  }
};

SceneBuilder::SceneBuilder(const Workspace& workspace, int sh_degree) {
  const std::size_t bytes = record_bytes(sh_degree);
  const std::size_t capacity =
      std::clamp(workspace.budget() / (bytes + kSortingBytes), kLeastCapacity, kMostCapacity);
  state_ = std::make_unique<State>(State{workspace.spill_folder, bytes, capacity});
}

SceneBuilder::~SceneBuilder() = default;

void SceneBuilder::add(std::span<const Splat> splats) {
  State& state = *state_;
  if (!state.pile && state.in_memory.size() + splats.size() > state.capacity) state.spill();
  for (Splat splat : splats) {
    const Record record = pack_record(splat, state.record_bytes);
    if (state.pile) {
      state.pile->add(record);
    } else {
      state.in_memory.push_back(record);
    }
  }
}

std::shared_ptr<const SceneSource> SceneBuilder::finish(SceneTraits traits, const Monitor& monitor) && {
  const Stage stage(kStage);
  State& state = *state_;
  if (!state.pile) return scene_in_memory(std::move(state.in_memory), std::move(traits), monitor);
  PileSorter sorter(*state.shelf, state.capacity, state.pile->size(), monitor);
  sorter.sort(*state.pile, std::nullopt);
  return scene_on_shelf(state.shelf, std::move(sorter), std::move(traits));
}

}  // namespace msp
