#include "interchange/formats.h"
#include "interchange/likeness.h"
#include "interchange/ply/table.h"
#include "scene/paging.h"
#include "support/errors.h"
#include "support/files.h"

namespace msp::test {
namespace {

// An early file, with no range of colours, as text. The first splat has the least x, the greatest y and z,
// the least scales, a half turn about y and an opaque red.
class CompressedPly : public testing::Test {
 protected:
  CompressedPly() {
    for (const char* range : {"min_", "max_", "min_scale_", "max_scale_"}) {
      for (const char axis : {'x', 'y', 'z'}) text += fmt::format("property float {}{}\n", range, axis);
    }
    text += "element vertex 1\n";
    for (const char* name : {"position", "rotation", "scale", "color"})
      text += fmt::format("property uint packed_{}\n", name);
    text +=
        fmt::format("end_header\n1 2 3 4 5 6 -3 -2 -1 0 0 0\n{} {} 0 {}\n", 0x1fffff, 0xa0080200, 0xff0000ff);
  }
  void edit(const std::string& from, const std::string& to) {
    text.replace(text.find(from), from.size(), to);
  }
  std::vector<Splat> read() {
    return all_splats(
        *open_scene(std::make_shared<MemorySource>("a.ply", std::as_bytes(std::span(text))), log.monitor));
  }
  testing::AssertionResult refuses(const std::string& from, const std::string& to, const char* cause) {
    const std::string before = text;
    edit(from, to);
    const auto result = fails_with(Status::corrupt, cause, [&] { read(); });
    text = before;
    return result;
  }

  std::string text = "ply\nformat ascii 1.0\nelement chunk 1\n";
  Log log;
};

TEST_F(CompressedPly, IsKnownByItsHeaderAndMayLackTheRangeOfColours) {
  const Splat expected{{1, 5, 6}, {-3, -2, -1}, 20, {0, 0, 1, 0}, {{{1.772454F, -1.772454F, -1.772454F}}}};
  EXPECT_TRUE(alike(read(), {&expected, 1}, {.covariance = 0.003}));
  EXPECT_NEAR(read().at(0).rotation.y, 1, 1e-5);
  EXPECT_EQ(log.warnings, "");
}

TEST_F(CompressedPly, TheSplatsOfAnInvalidChunkAreDroppedAndCounted) {
  edit("\n1 2 3", "\nnan 2 3");
  EXPECT_TRUE(read().empty());
  EXPECT_TRUE(log.mentions("a.ply: dropped 1 of 1 splats"));
}

TEST_F(CompressedPly, AFaultyHeaderIsRefusedWithTheCause) {
  EXPECT_TRUE(refuses("chunk 1", "other 1", "no chunk element"));
  EXPECT_TRUE(refuses("vertex 1", "vertex 257", "1 rows of chunk, but its splats need 2"));
  EXPECT_TRUE(refuses("end_header", "element sh 2\nend_header", "2 rows of sh, but its splats need 1"));
  EXPECT_TRUE(refuses("max_y", "other", "lack the property max_y"));
  EXPECT_TRUE(refuses("uint packed_color", "float packed_color", "only uint"));
  edit("chunk 1", "chunk 4294967296");
  EXPECT_TRUE(refuses("vertex 1", "vertex 1099511627776", "truncated"));
}

TEST(CompressedPlyWriter, PagesThatAreNotFullAreGatheredIntoChunks) {
  const TempFolder folder;
  const TilePerPage apart(training_pages(9, 200, 0));
  const PageStore together({1}, training_pages(kPagesPerTile + 3, 200, 1));
  for (const SceneSource* scene : std::initializer_list<const SceneSource*>{&apart, &together}) {
    save_scene(*scene, folder / "a.compressed.ply", {}, {});
    const double step = scene->summary().centres.size().x / 2047;
    EXPECT_TRUE(alike(all_splats(*open_scene(folder / "a.compressed.ply", {})), all_splats(*scene),
                      {0.6 * step, 0.008, 0.002, 0.07}));
  }
}

TEST(CompressedPlyWriter, ShFarSmallerThanAStepKeepsItsMean) {
  std::vector<Splat> splats = random_splats(1000, 0);
  for (Splat& splat : splats) splat.sh[2] = {0, 0.004F, -0.002F};
  const TempFolder folder;
  save_scene(PageStore({1}, make_pages(splats)), folder / "a.compressed.ply", {}, {});
  Vec3f sum;
  for (const Splat& splat : all_splats(*open_scene(folder / "a.compressed.ply", {}))) sum = sum + splat.sh[2];
  EXPECT_LT(length(sum * 0.001F - splats[0].sh[2]), 3e-4);
}

TEST(CompressedPlyReader, ChunksAndShStayInStepThroughAFileThatIsReadInParts) {
  std::vector<Splat> splats(ply::kRowsAtOnce + 700);
  for (std::size_t i = 0; i < splats.size(); ++i) {
    splats[i].position.x = double(i);
    splats[i].sh[3].z = float(i % 7) - 3;
  }
  const TempFolder folder;
  save_scene(PageStore({1}, make_pages(splats)), folder / "a.compressed.ply", {}, {});
  std::vector<std::pair<long, long>> found;
  for (const Splat& splat : all_splats(*open_scene(folder / "a.compressed.ply", {})))
    found.emplace_back(std::lround(splat.position.x), std::lround(splat.sh[3].z));
  std::ranges::sort(found);
  ASSERT_EQ(found.size(), splats.size());
  for (long i = 0; i < std::ssize(found); ++i) ASSERT_EQ(found[i], std::pair(i, i % 7 - 3));
}

}  // namespace
}  // namespace msp::test
