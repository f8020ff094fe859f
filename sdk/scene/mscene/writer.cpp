#include "scene/mscene/writer.h"

#include <algorithm>
#include <unordered_set>

#include "scene/georeference_check.h"
#include "scene/in_order.h"
#include "scene/mscene/tile.h"
#include "scene/mscene/training.h"
#include "scene/validity.h"

namespace msp::mscene {
namespace {

// A root of this many entries fills about half of the head, even if it does not compress, and a
// georeference at most another quarter.
constexpr std::size_t kEntriesPerNode = 64;

struct PackedTile {
  Entry entry;
  std::vector<std::uint64_t> page_ids;
  Chunk splats;
  std::optional<Chunk> optimiser;
};

// A splat that rounding has left just outside its bound is no reason to lose a save.
PageBound widened(const PageBound& bound, const PageBound& tight) {
  return {min(tight.min, bound.min), max(tight.max, bound.max),
          max(tight.max_log_scale, bound.max_log_scale)};
}

PackedTile pack_tile(std::span<Page> pages, std::uint64_t index, const Root& root) {
  check_page_count(pages.size());
  PackedTile tile;
  for (Page& page : pages) {
    check_splats(page, root.appearance.sh_degree);
    page.record.bound = root.checkpoint ? widened(page.record.bound, page.tight_bound()) : page.tight_bound();
    check_bound(page);
    if (root.checkpoint) check_optimiser(page);
    tile.page_ids.push_back(page.record.id);
  }
  tile.entry = describe_tile(pages);
  tile.splats = pack_chunk(chunk_type::tile, index, encode_tile(pages, root.appearance.sh_degree));
  if (root.checkpoint) tile.optimiser = pack_chunk(chunk_type::optimiser, index, encode_optimiser(pages));
  return tile;
}

ChunkRef append(OutputFile& file, const Chunk& chunk) {
  const ChunkRef ref = chunk.at(file.size());
  file.write(chunk.bytes);
  return ref;
}

// Writes the entries as index chunks, and returns the level above them.
std::vector<Entry> write_index_level(OutputFile& file, std::span<const Entry> entries) {
  std::vector<Entry> parents;
  for (std::uint64_t first_tile = 0; !entries.empty(); first_tile += parents.back().tiles) {
    const auto node = entries.first(std::min(entries.size(), kEntriesPerNode));
    entries = entries.subspan(node.size());
    parents.push_back(total(node));
    parents.back().children = append(file, pack_chunk(chunk_type::index, first_tile, encode_index(node)));
  }
  return parents;
}

}  // namespace
}  // namespace msp::mscene

namespace msp {

void write_mscene(const SceneSource& scene, OutputFile& file, Keeping keeping, const Monitor& monitor) {
  using namespace mscene;
  const auto with_optimiser = WithOptimiser(keeping == Keeping::checkpoint);
  const std::string refusal = file.name() + ": cannot save the scene";
  Root root{.appearance = scene.summary().appearance,
            .checkpoint = with_optimiser == WithOptimiser::yes,
            .georeference = scene.summary().georeference};
  with_context(refusal, [&] { check_appearance(root.appearance); });
  if (root.georeference) with_context(refusal, [&] { check_georeference(*root.georeference); });
  file.write(Bytes(kHeadBytes));

  if (const std::optional<TrainingRecord> training = scene.training()) {
    with_context(refusal, [&] {
      const Bytes payload = encode_training(*training);
      const ChunkRef chunk = append(file, pack_chunk(chunk_type::training, 0, payload));
      decode_training(payload);  // Fails where a reader would.
      root.attachments.push_back({std::string(chunk_type::training), chunk});
    });
  }

  std::unordered_set<std::uint64_t> ids;
  process_in_order(
      scene.summary().tiles, "saving", monitor,
      [&](std::uint64_t index) {
        std::vector<Page> pages = scene.read_tile(index, with_optimiser);
        return with_context(refusal, [&] { return pack_tile(pages, index, root); });
      },
      [&](PackedTile tile) {
        for (const std::uint64_t id : tile.page_ids) {
          if (!ids.insert(id).second) fail(Status::corrupt, "{}: two pages have the id {}", refusal, id);
        }
        tile.entry.tile = append(file, tile.splats);
        if (tile.optimiser) tile.entry.optimiser = append(file, *tile.optimiser);
        root.entries.push_back(tile.entry);
      });

  while (root.entries.size() > kEntriesPerNode) root.entries = write_index_level(file, root.entries);
  const Chunk root_chunk = pack_chunk(chunk_type::root, 0, encode_root(root));
  if (kFileHeaderBytes + root_chunk.bytes.size() > kHeadBytes) {
    fail(Status::internal, "{}: the root index does not fit the head", refusal);
  }
  file.write_at(kFileHeaderBytes, root_chunk.bytes);
  file.write_at(0, pack_file_header({file.size(), root_chunk.at(kFileHeaderBytes)}));
}

}  // namespace msp
