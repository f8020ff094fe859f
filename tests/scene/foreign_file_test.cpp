// Files from a faulty writer or a later release: their checksums hold, and their content is not what we
// write.
#include <xxhash.h>

#include <cstring>
#include <functional>
#include <random>

#include "format/tile_generated.h"
#include "scene/fixtures.h"
#include "scene/mscene/reader.h"
#include "scene/mscene/tile.h"
#include "scene/mscene/training.h"
#include "support/errors.h"

namespace msp::test {
namespace {

using namespace mscene;

// Sets a field of a file's or a chunk's header, and returns the checksum, which it has mended.
std::uint64_t patch(std::span<std::byte> bytes, std::size_t offset, std::uint64_t value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
  const std::uint64_t checksum = XXH64(&bytes[16], bytes.size() - 16, 0);
  std::memcpy(&bytes[8], &checksum, sizeof checksum);
  return checksum;
}

// A checkpoint of one tile, which a test may alter at any stage.
struct Draft {
  std::vector<Page> pages = training_pages(2, 5, 0);
  Bytes bytes = Bytes(kHeadBytes);
  Root root{.checkpoint = true, .entries = {describe_tile(pages)}};
  Entry& entry = root.entries[0];

  Draft() {
    store_pages();
    entry.optimiser = add("optimiser", encode_optimiser(pages));
  }
  void store_pages() { entry.tile = add("tile", encode_tile(pages, 0)); }
  ChunkRef add(std::string_view type, const Bytes& payload) { return add(pack_chunk(type, 0, payload)); }
  ChunkRef add(const Chunk& chunk) {
    bytes.insert(bytes.end(), chunk.bytes.begin(), chunk.bytes.end());
    return chunk.at(bytes.size() - chunk.bytes.size());
  }
  void claim_payload_length(std::uint64_t length) {
    Chunk chunk = pack_chunk("tile", 0, encode_tile(pages, 0));
    chunk.checksum = patch(chunk.bytes, 48, length);
    entry.tile = add(chunk);
  }
  void push_entry_down() {
    const ChunkRef children = add("index", encode_index(root.entries));
    entry.children = children;
    ++entry.level;
    entry.tile = entry.optimiser = std::nullopt;
  }
  std::shared_ptr<const ByteSource> finish(const Bytes& root_payload) {
    const Chunk chunk = pack_chunk("root", 0, root_payload);
    std::ranges::copy(chunk.bytes, bytes.begin() + 100);
    std::ranges::copy(pack_file_header({bytes.size(), chunk.at(100)}), bytes.begin());
    return std::make_shared<MemorySource>("sample", bytes);
  }
  std::shared_ptr<const ByteSource> finish() { return finish(encode_root(root)); }
  std::vector<Page> read() { return all_pages(*open_mscene(finish()), WithOptimiser::yes); }
};

Bytes tile_of(std::size_t pages, std::uint32_t count, fb::Encoding encoding) {
  flatbuffers::FlatBufferBuilder builder;
  const fb::Vec3d origin;
  const fb::PageBound bound;
  const std::vector offsets(pages, fb::CreatePage(builder, 0, count, &origin, &bound));
  const std::vector<std::uint8_t> planes(56);
  return finish_payload(builder, fb::CreateTileDirect(builder, &offsets, 0, encoding, &planes));
}

TEST(ForeignSceneFile, AnUnknownChunkIsSkippedUnlessEssentialAndVerifyStillChecksIt) {
  Draft draft;
  draft.root.attachments.push_back({"weather", draft.add("weather", Bytes(40))});
  EXPECT_TRUE(same_pages(draft.read(), draft.pages));
  EXPECT_TRUE(verify_mscene(draft.finish(), {}).problems.empty());
  draft.bytes.back() ^= std::byte{1};
  EXPECT_TRUE(verify_mscene(draft.finish(), {}).problems.at(0).starts_with("sample: weather chunk: damaged"));
  draft.root.attachments[0].essential = true;
  EXPECT_TRUE(fails_with(Status::version, "\"weather\" chunk", [&] { open_mscene(draft.finish()); }));
}

TEST(ForeignSceneFile, ALaterVersionEncodingOrOptimiserIsRefusedAsSuch) {
  Draft draft;
  flatbuffers::FlatBufferBuilder builder;
  const std::vector<std::uint8_t> planes;
  draft.entry.optimiser =
      draft.add("optimiser", finish_payload(builder, fb::CreateOptimiserDirect(builder, 99, {}, &planes)));
  EXPECT_TRUE(
      fails_with(Status::version, "optimiser state of tile 0: it has 99 rows", [&] { draft.read(); }));
  EXPECT_EQ(all_pages(*open_mscene(draft.finish())).size(), 2);
  draft.entry.tile = draft.add("tile", tile_of(1, 1, fb::Encoding(2)));
  EXPECT_TRUE(fails_with(Status::version, "encoding 2", [&] { draft.read(); }));
  patch(std::span(draft.bytes).first(56), 16, 2);
  EXPECT_TRUE(fails_with(Status::version, "format version 2",
                         [&] { open_mscene(std::make_shared<MemorySource>("sample", draft.bytes)); }));
}

using Faults = std::vector<std::pair<const char*, std::function<void(Draft&)>>>;

TEST(ForeignSceneFile, ImpossibleValuesAreRefused) {
  const Faults faults{
      {"not finite", [](Draft& d) { (*d.pages[1].splats)[row::sh + 2][0] = HUGE_VALF; }},
      {"outside its bound", [](Draft& d) { (*d.pages[0].splats)[row::position + 1][4] = -50; }},
      {"outside its bound", [](Draft& d) { (*d.pages[0].splats)[row::log_scale][0] = 5; }},
      {"the bound of page", [](Draft& d) { d.pages[0].record.bound.min.z = NAN; }},
      {"does not lie within", [](Draft& d) { d.pages[0].record.origin.x = NAN; }},
      {"does not match the index", [](Draft& d) { d.pages[0].record.origin.y += 100; }},
      {"does not match the index", [](Draft& d) { d.pages.pop_back(); }},
      {"SH degree is 9", [](Draft& d) { d.root.appearance.sh_degree = 9; }},
      {"background", [](Draft& d) { d.root.appearance.background.y = NAN; }},
      {"inverted", [](Draft& d) { d.entry.centres = {}; }},
      {"optimiser state of page", [](Draft& d) {
         (*d.pages[0].optimiser)[0][0] = NAN;
         d.entry.optimiser = d.add("optimiser", encode_optimiser(d.pages));
       }}};
  for (const auto& [cause, spoil] : faults) {
    Draft draft;
    spoil(draft);
    draft.store_pages();
    EXPECT_TRUE(fails_with(Status::corrupt, cause, [&] { draft.read(); }));
  }
}

TEST(ForeignSceneFile, ImpossibleLengthsAndCountsAreRefused) {
  const Faults faults{
      {"limits of a chunk", [](Draft& d) { d.entry.tile->length = 1ULL << 40; }},
      {"out of bounds", [](Draft& d) { d.entry.tile->offset = UINT64_MAX - 10; }},
      {"the limit is", [](Draft& d) { d.claim_payload_length(1ULL << 40); }},
      {"does not decompress", [](Draft& d) { d.claim_payload_length(10); }},
      {"another chunk", [](Draft& d) { d.entry.tile = d.entry.optimiser; }},
      {"does not list it", [](Draft& d) { d.entry.optimiser.reset(); }},
      {"either children or a tile", [](Draft& d) { d.entry.tile.reset(); }},
      {"schema", [](Draft& d) { d.entry.tile = d.add("tile", {}); }},
      {"above the scene's", [](Draft& d) { d.entry.tile = d.add("tile", encode_tile(d.pages, 1)); }},
      {"100000 pages", [](Draft& d) { d.entry.tile = d.add("tile", tile_of(100000, 1, {})); }},
      {"257 splats", [](Draft& d) { d.entry.tile = d.add("tile", tile_of(1, 257, {})); }},
      {"its pages need 112", [](Draft& d) { d.entry.tile = d.add("tile", tile_of(1, 2, {})); }},
      {"an entry claims", [](Draft& d) { d.entry.splats = UINT64_MAX; }},
      {"2000 entries", [](Draft& d) { d.root.entries = std::vector(2000, d.entry); }},
      {"has level 33",
       [](Draft& d) {
         for (int level = 0; level < 33; ++level) d.push_entry_down();
       }},
      {"the index above it",
       [](Draft& d) {
         d.push_entry_down();
         d.entry.tiles = 2;
       }},
      {"bytes can hold", [](Draft& d) {
         d.push_entry_down();
         d.entry.tiles = d.entry.splats = 1 << 30;
       }}};
  for (const auto& [cause, spoil] : faults) {
    Draft draft;
    spoil(draft);
    EXPECT_TRUE(fails_with(Status::corrupt, cause, [&] { draft.read(); }));
  }
}

TEST(ForeignSceneFile, VerifyFindsPagesThatShareAnId) {
  Draft draft;
  draft.pages[0].record.id = draft.pages[1].record.id = 7;
  draft.store_pages();
  EXPECT_EQ(verify_mscene(draft.finish(), {}).problems, std::vector<std::string>{"two pages have the id 7"});
}

TEST(ForeignSceneFile, AScrambledPayloadIsRefusedOrGivesASceneThatSavesAgain) {
  std::mt19937 random(6);
  int refused = 0;
  for (int round = 0; round < 600; ++round) {
    const auto scrambled = [&](int turn, Bytes payload) {
      if (round % 5 == turn) payload[random() % payload.size()] ^= std::byte(1 + random() % 255);
      return payload;
    };
    Draft draft;
    draft.entry.tile = draft.add("tile", scrambled(0, encode_tile(draft.pages, 0)));
    draft.entry.optimiser = draft.add("optimiser", scrambled(1, encode_optimiser(draft.pages)));
    draft.root.attachments = {
        {"training", draft.add("training", scrambled(2, encode_training(training_record())))}};
    const ChunkRef index = draft.add("index", scrambled(3, encode_index(draft.root.entries)));
    draft.entry = total(draft.root.entries);
    draft.entry.children = index;
    std::shared_ptr<const SceneSource> scene;
    try {
      scene = open_mscene(draft.finish(scrambled(4, encode_root(draft.root))));
      all_pages(*scene, WithOptimiser::yes);
      scene->training();
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("sample: ")) << error.what();
      ++refused;
      continue;
    }
    EXPECT_TRUE(same_splats(all_splats(*open_mscene(in_memory(mscene_bytes(*scene)))), all_splats(*scene)));
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace msp::test
