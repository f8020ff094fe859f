// Reads what the SDK writes today with format/reader, which follows the spec and shares no code with it.
#include <mscene.h>
#include <xxh64.h>
#include <xxhash.h>

#include <numeric>
#include <sstream>

#include "core/file.h"
#include "scene/fixtures.h"
#include "scene/mscene/reader.h"
#include "scene/mscene/writer.h"
#include "support/files.h"

namespace msp::test {
namespace {

void append_splats(const ::mscene::Tile& tile, std::vector<Splat>& splats) {
  for (std::size_t i = 0; i < tile.centres.size(); ++i) {
    const auto triple = [&](int r) {
      return Vec3f{tile.rows[r][i], tile.rows[r + 1][i], tile.rows[r + 2][i]};
    };
    const auto& [x, y, z] = tile.centres[i];
    Splat splat{{x, y, z},
                triple(3),
                tile.rows[6][i],
                {tile.rows[7][i], tile.rows[8][i], tile.rows[9][i], tile.rows[10][i]}};
    for (int k = 0; k < sh_coefficients(tile.sh_degree); ++k) splat.sh[k] = triple(11 + 3 * k);
    splats.push_back(splat);
  }
}

// All that a file holds. On the way, it checks what the spec asks of writers alone.
struct Contents {
  std::istringstream stream;
  ::mscene::Reader reader{stream};
  std::vector<Splat> splats;
  std::vector<std::pair<BranchId, std::vector<Splat>>> merged;

  explicit Contents(const std::string& file) : stream(file) {
    for (const ::mscene::Entry& entry : reader.entries()) walk(entry);
  }

  void walk(const ::mscene::Entry& entry) {
    const std::size_t first = splats.size();
    for (const ::mscene::Entry& child : reader.children(entry)) {
      EXPECT_LE(child.reach, entry.reach);
      EXPECT_TRUE(!entry.merged || child.error <= entry.error);
      walk(child);
    }
    if (entry.merged) merged.push_back({{entry.first_tile, entry.level}, {}});
    append_splats(reader.splats(entry), entry.merged ? merged.back().second : splats);
    Box tight;
    for (std::size_t i = first; i < splats.size(); ++i) tight.include(splats[i].position);
    EXPECT_EQ(entry.min, (::mscene::Point{tight.min.x, tight.min.y, tight.min.z}));
    EXPECT_EQ(entry.max, (::mscene::Point{tight.max.x, tight.max.y, tight.max.z}));
  }
};

TEST(Spec, TheReadersHashIsXxh64) {
  std::vector<std::uint8_t> bytes(200);
  std::iota(bytes.begin(), bytes.end(), 100);
  for (std::size_t size = 0; size <= bytes.size(); ++size)
    EXPECT_EQ(::mscene::xxh64(std::span(bytes).first(size)), XXH64(bytes.data(), size, 0));
}

TEST(Spec, SufficesToReadSplatsAndAppearance) {
  const Contents file(mscene_bytes(random_scene(9000, {2, true, {0.1F, 0.2F, 0.3F}, 0.5F})));
  EXPECT_TRUE(same_splats(file.splats, random_splats(9000, 2)));
  const auto& root = file.reader.root();
  EXPECT_EQ(root->sh_degree(), 2);
  EXPECT_TRUE(root->antialiased());
  EXPECT_EQ(root->background()->z(), 0.3F);
  EXPECT_EQ(root->near_plane(), 0.5F);
  EXPECT_FALSE(root->checkpoint());
}

TEST(Spec, SufficesToReadCompactTilesAndLevelsOfDetail) {
  const TempFolder folder;
  OutputFile output(folder / "compact.mscene");
  write_mscene(random_scene(20000, {.sh_degree = 3}), output, Keeping::compact, {});
  output.commit();
  const std::string bytes = read_bytes(folder / "compact.mscene");
  const Contents file(bytes);
  const auto scene = open_mscene(in_memory(bytes));
  EXPECT_TRUE(same_splats(file.splats, all_splats(*scene)));
  ASSERT_FALSE(file.merged.empty());
  for (const auto& [id, splats] : file.merged) {
    std::vector<Splat> own;
    for (const Page& page : scene->read_branch(id)) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane) own.push_back(page.splat(lane));
    }
    EXPECT_TRUE(same_splats(splats, own));
  }
}

TEST(Spec, SufficesToWalkTheIndexOrToDoWithoutIt) {
  const TilePerPage scene(training_pages(150, 3, 0));
  const std::string bytes = mscene_bytes(scene);
  Contents file(bytes);
  EXPECT_TRUE(same_splats(file.splats, all_splats(scene)));

  // The chunks follow one another, and each tile's says which it is.
  const std::vector<std::uint8_t> raw(bytes.begin(), bytes.end());
  std::vector<int> seen(150);
  std::size_t offset = 16384;
  while (offset < raw.size()) {
    ASSERT_EQ(bytes.substr(offset, 8), "MSPCHUNK");
    if (bytes.substr(offset + 16, 4) == "tile")
      ++seen.at(::mscene::number_at<std::uint64_t>(raw, offset + 32));
    offset += 56 + ::mscene::number_at<std::uint64_t>(raw, offset + 40);
  }
  EXPECT_EQ(offset, raw.size());
  EXPECT_EQ(seen, std::vector(150, 1));
}

TEST(Spec, SufficesToReadACheckpoint) {
  Contents file(mscene_bytes(PageStore({}, training_pages(2, 5, 0), training_record()), WithOptimiser::yes));
  const Page second = std::move(training_pages(2, 5, 0)[1]);
  const ::mscene::Entry& entry = file.reader.entries().at(0);
  EXPECT_EQ(file.reader.splats(entry).pages.at(1).id, second.record.id);
  const ::mscene::Rows optimiser = file.reader.optimiser(entry).value();
  for (std::size_t r = 0; r < 32; ++r) EXPECT_EQ(optimiser.at(r).at(5), (*second.optimiser)[r][0]);

  EXPECT_FALSE(file.reader.root()->attachments()->Get(0)->essential());
  const auto training = file.reader.training().value();
  const ::mscene::fb::View& view = *training->views()->Get(0);
  const std::vector<std::uint64_t> numbers{training->step(), training->steps(),   training->max_splats(),
                                           training->seed(), training->holdout(), training->downscale(),
                                           view.width(),     view.height(),       view.lens()};
  EXPECT_EQ(numbers, (std::vector<std::uint64_t>{50, 100, 5'000'000'000, UINT64_MAX, 8, 2, 800, 600, 0}));
  const std::vector<std::uint64_t> progress{training->refining(), training->view_window(),
                                            training->round_step(), training->round_first_page_id(),
                                            training->round_prunes_hidden()};
  EXPECT_EQ(progress, (std::vector<std::uint64_t>{1, 6'000'000'000, 40, 7'000'000'000, 1}));
  EXPECT_EQ(training->ssim_share(), 0.25F);
  EXPECT_EQ(training->round_split_tension(), 1.5F);
  EXPECT_EQ(view.name()->str(), "día 1/a (2).jpg");
  const auto vector = [](const ::mscene::fb::Vec3d& v) { return Vec3d{v.x(), v.y(), v.z()}; };
  EXPECT_LT(length(vector(view.pose()->forward()) - normalised(Vec3d{-1, -2, -3})) +
                length(vector(view.pose()->position()) - Vec3d{1, 2, 3}),
            1e-12);
  EXPECT_EQ(std::vector(view.parameters()->begin(), view.parameters()->end()),
            (std::vector{700.0, 710.0, 401.5, 299.0}));
}

}  // namespace
}  // namespace msp::test
