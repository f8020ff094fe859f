// A second reader, which follows format/SPEC.md and shares no code with the SDK's, not even the schemas.
#include <xxhash.h>
#include <zstd.h>

#include <cstring>

#include "scene/fixtures.h"

namespace msp::test {
namespace {

template <class T>
T at(const std::string& bytes, std::size_t offset) {
  T value{};
  std::memcpy(static_cast<void*>(&value), &bytes.at(offset + sizeof(T) - 1) + 1 - sizeof(T), sizeof(T));
  return value;
}

// As much of FlatBuffers as the format uses.
struct Table {
  std::shared_ptr<std::string> bytes;
  std::size_t start = 0;

  std::size_t field(int id) const {
    const std::size_t vtable = start - at<std::int32_t>(*bytes, start);
    const int offset =
        4 + 2 * id < at<std::uint16_t>(*bytes, vtable) ? at<std::uint16_t>(*bytes, vtable + 4 + 2 * id) : 0;
    return offset == 0 ? 0 : start + offset;
  }
  std::size_t follow(std::size_t offset) const { return offset + at<std::uint32_t>(*bytes, offset); }
  template <class T>
  T get(int id) const {
    return field(id) == 0 ? T{} : at<T>(*bytes, field(id));
  }
  std::string text(int id) const {
    const std::size_t list = follow(field(id));
    return bytes->substr(list + 4, at<std::uint32_t>(*bytes, list));
  }
  Table table(int id) const { return {bytes, follow(field(id))}; }
  std::vector<Table> tables(int id) const {
    const std::size_t list = follow(field(id));
    std::vector<Table> all(at<std::uint32_t>(*bytes, list));
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = {bytes, follow(list + 4 + 4 * i)};
    return all;
  }
};

struct Ref {
  std::uint64_t offset, length, checksum;
};

Table open_chunk(const std::string& file, Ref ref, const std::string& type, std::uint64_t number) {
  const std::string chunk = file.substr(ref.offset, ref.length);
  EXPECT_EQ(chunk.substr(0, 8), "MSPCHUNK");
  EXPECT_EQ(at<std::uint64_t>(chunk, 8), ref.checksum);
  EXPECT_EQ(XXH64(&chunk[16], chunk.size() - 16, 0), ref.checksum);
  EXPECT_EQ(chunk.substr(16, 16), type + std::string(16 - type.size(), '\0'));
  EXPECT_EQ(at<std::uint64_t>(chunk, 32), number);
  EXPECT_EQ(at<std::uint64_t>(chunk, 40), chunk.size() - 56);
  const auto payload = std::make_shared<std::string>(at<std::uint64_t>(chunk, 48), '\0');
  EXPECT_EQ(ZSTD_decompress(payload->data(), payload->size(), &chunk[56], chunk.size() - 56),
            payload->size());
  return {payload, at<std::uint32_t>(*payload, 0)};
}

Table open_root(const std::string& file) {
  EXPECT_EQ(file.substr(0, 8), "\x89MSCENE\n");
  EXPECT_EQ(at<std::uint64_t>(file, 8), XXH64(&file[16], 40, 0));
  EXPECT_EQ(at<std::uint64_t>(file, 16), 1);
  EXPECT_EQ(at<std::uint64_t>(file, 24), file.size());
  return open_chunk(file.substr(0, 16384), at<Ref>(file, 32), "root", 0);
}

float plane_value(const std::string& planes, std::size_t rows, std::size_t row, std::size_t splat) {
  const std::size_t splats = planes.size() / 4 / rows;
  std::string value;
  for (std::size_t b = 0; b < 4; ++b) value += planes.at((b * rows + row) * splats + splat);
  return at<float>(value, 0);
}

void read_tile(const Table& tile, std::vector<Splat>& splats) {
  EXPECT_EQ(tile.get<std::uint8_t>(2), 0);
  const int coefficients = (tile.get<std::uint8_t>(1) + 1) * (tile.get<std::uint8_t>(1) + 1);
  const std::string planes = tile.text(3);
  std::size_t i = 0;
  const auto value = [&](int row) { return plane_value(planes, 11 + 3 * coefficients, row, i); };
  for (const Table& page : tile.tables(0)) {
    const auto origin = page.get<Vec3d>(2);
    for (const std::size_t end = i + page.get<std::uint32_t>(1); i < end; ++i) {
      Splat splat{.position = {origin.x + value(0), origin.y + value(1), origin.z + value(2)},
                  .log_scale = {value(3), value(4), value(5)},
                  .opacity = value(6),
                  .rotation = {value(7), value(8), value(9), value(10)}};
      for (int k = 0; k < coefficients; ++k)
        splat.sh[k] = {value(11 + 3 * k), value(12 + 3 * k), value(13 + 3 * k)};
      splats.push_back(splat);
    }
  }
}

void read_entries(const std::string& file, const Table& node, std::uint64_t tile,
                  std::vector<Splat>& splats) {
  for (const Table& entry : node.tables(0)) {
    const std::size_t first = splats.size();
    if (entry.field(3) != 0) {
      read_entries(file, open_chunk(file, entry.get<Ref>(3), "index", tile), tile, splats);
    } else {
      read_tile(open_chunk(file, entry.get<Ref>(4), "tile", tile), splats);
    }
    tile += entry.get<std::uint64_t>(0);
    EXPECT_EQ(entry.get<std::uint64_t>(1), splats.size() - first);
    Box tight;
    for (std::size_t i = first; i < splats.size(); ++i) tight.include(splats[i].position);
    EXPECT_EQ(length(entry.get<Box>(2).min - tight.min) + length(entry.get<Box>(2).max - tight.max), 0);
  }
}

std::vector<Splat> read_splats(const std::string& file) {
  std::vector<Splat> splats;
  read_entries(file, open_root(file), 0, splats);
  return splats;
}

TEST(Spec, SufficesToReadSplatsAndAppearance) {
  const std::string file = mscene_bytes(random_scene(9000, {2, true, {0.1F, 0.2F, 0.3F}, 0.5F}));
  EXPECT_TRUE(same_splats(read_splats(file), random_splats(9000, 2)));
  const Table root = open_root(file);
  EXPECT_EQ(root.get<std::uint8_t>(2), 2);
  EXPECT_EQ(root.get<std::uint8_t>(3), 1);
  EXPECT_EQ(root.get<Vec3f>(4).z, 0.3F);
  EXPECT_EQ(root.get<float>(5), 0.5F);
  EXPECT_EQ(root.get<std::uint8_t>(6), 0);
}

TEST(Spec, SufficesToWalkTheIndexOrToDoWithoutIt) {
  const TilePerPage scene(training_pages(150, 3, 0));
  const std::string file = mscene_bytes(scene);
  EXPECT_TRUE(same_splats(read_splats(file), all_splats(scene)));

  std::vector<Splat> scanned;
  for (std::uint64_t offset = 16384, tile = 0; offset < file.size();) {
    const Ref ref{offset, 56 + at<std::uint64_t>(file, offset + 40), at<std::uint64_t>(file, offset + 8)};
    if (file.substr(offset + 16, 4) == "tile") read_tile(open_chunk(file, ref, "tile", tile++), scanned);
    offset += ref.length;
  }
  EXPECT_TRUE(same_splats(scanned, all_splats(scene)));
}

TEST(Spec, SufficesToReadACheckpoint) {
  const std::string file =
      mscene_bytes(PageStore({}, training_pages(2, 5, 0), training_record()), WithOptimiser::yes);
  const Page second = std::move(training_pages(2, 5, 0)[1]);
  const Table root = open_root(file), entry = root.tables(0).at(0);
  EXPECT_EQ(root.get<std::uint8_t>(6), 1);
  const Table page = open_chunk(file, entry.get<Ref>(4), "tile", 0).tables(0).at(1);
  EXPECT_EQ(page.get<std::uint64_t>(0), second.record.id);
  const auto& [low, high, log_scale] = second.record.bound;
  EXPECT_EQ((page.get<std::array<float, 7>>(3)),
            (std::array{low.x, low.y, low.z, high.x, high.y, high.z, log_scale}));

  const Table optimiser = open_chunk(file, entry.get<Ref>(5), "optimiser", 0);
  const auto rows = optimiser.get<std::uint32_t>(0);
  ASSERT_EQ(rows, 32);
  for (std::size_t r = 0; r < rows; ++r)
    EXPECT_EQ(plane_value(optimiser.text(2), rows, r, 5), (*second.optimiser)[r][0]);

  const Table attachment = root.tables(1).at(0);
  EXPECT_EQ(attachment.get<std::uint8_t>(2), 0);
  EXPECT_EQ(attachment.text(0), "training");
  const Table training = open_chunk(file, attachment.get<Ref>(1), "training", 0),
              view = training.tables(6).at(0);
  const std::vector<std::uint64_t> numbers{
      training.get<std::uint64_t>(0), training.get<std::uint64_t>(1), training.get<std::uint64_t>(2),
      training.get<std::uint64_t>(3), training.get<std::uint32_t>(4), training.get<std::uint32_t>(5),
      view.get<std::uint32_t>(1),     view.get<std::uint32_t>(2),     view.get<std::uint8_t>(4)};
  EXPECT_EQ(numbers, (std::vector<std::uint64_t>{50, 100, 5'000'000'000, UINT64_MAX, 8, 2, 800, 600, 0}));
  const std::vector<std::uint64_t> progress{training.get<std::uint8_t>(7), training.get<std::uint64_t>(9),
                                            training.get<std::uint64_t>(10), training.get<std::uint64_t>(11),
                                            training.get<std::uint8_t>(13)};
  EXPECT_EQ(progress, (std::vector<std::uint64_t>{1, 6'000'000'000, 40, 7'000'000'000, 1}));
  EXPECT_EQ(training.get<float>(8), 0.25F);
  EXPECT_EQ(training.get<float>(12), 1.5F);
  EXPECT_EQ(view.text(0), "día 1/a (2).jpg");
  const auto pose = view.get<std::array<Vec3d, 4>>(3);
  EXPECT_LT(length(pose[2] - normalised(Vec3d{-1, -2, -3})) + length(pose[3] - Vec3d{1, 2, 3}), 1e-12);
  const std::array lens{700.0, 710.0, 401.5, 299.0};
  EXPECT_EQ((at<std::array<double, 4>>(*view.bytes, view.follow(view.field(5)) + 4)), lens);
}

}  // namespace
}  // namespace msp::test
