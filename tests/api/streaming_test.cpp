// Levels of detail, through the renderer and tile by tile.
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <set>

#include "fixtures.h"

namespace metrosplat::test {
namespace {

using testing::Each;
using testing::Ge;
using testing::HasSubstr;

constexpr int kSide = 400;

// A square wall at z = 0, of side 40 about the axis, with waves of colour and a check one splat wide.
Splats wall() {
  Splats splats(kSide * kSide, 0);
  for (std::size_t i = 0; i < splats.size(); ++i) {
    const int column = int(i % kSide), row = int(i / kSide);
    const double x = (column + 0.5) / 10 - 20, y = (row + 0.5) / 10 - 20;
    const float check = (row + column) % 2 == 0 ? 0.3F : -0.3F;
    std::ranges::copy(std::array{x, y, 0.001 * double(i * 7919 % 13)}, &splats.positions[3 * i]);
    std::ranges::copy(std::array{-2.5F, -2.5F, -5.0F}, &splats.log_scales[3 * i]);
    std::ranges::copy(std::array{float(std::sin(x / 2)), float(std::cos(y / 3)), check}, &splats.sh[3 * i]);
    splats.rotations[4 * i] = 1;
    splats.opacities[i] = 3;
  }
  return splats;
}

// From 40 away, the wall just fills the view.
msp_camera facing(double distance, double x = 0, std::uint32_t zoom = 1) {
  msp_camera camera = MSP_CAMERA_INIT;
  camera.width = 64 * zoom;
  camera.height = 48 * zoom;
  std::ranges::copy(std::array{72.0 * zoom, 72.0 * zoom, 32.0 * zoom, 24.0 * zoom}, camera.parameters);
  std::ranges::copy(std::array{x, 0.0, -distance}, camera.position);
  return camera;
}

msp_render_options with_detail(double pixels, bool streaming = false) {
  msp_render_options options = MSP_RENDER_OPTIONS_INIT;
  options.detail = pixels;
  options.streaming = std::int32_t(streaming);
  return options;
}

// A file whose reads can be held back, failed or damaged.
class HostFile {
 public:
  explicit HostFile(std::string bytes) : bytes_(std::move(bytes)) {}

  msp_source source() {
    return {sizeof(msp_source),
            "wall",
            bytes_.size(),
            nullptr,
            [](void* self, std::uint64_t offset, void* buffer, std::uint64_t length) {
              return static_cast<HostFile*>(self)->read(offset, buffer, length);
            },
            this};
  }
  // Lets just so many more through.
  void allow(std::int64_t count) {
    const std::scoped_lock lock(mutex_);
    allowed_ = count;
    is_allowed_.notify_all();
  }

  std::atomic<int> reads = 0;
  // These strike only the reads of tiles, which are the long ones.
  std::atomic<bool> fails = false, is_damaged = false;

 private:
  int read(std::uint64_t offset, void* buffer, std::uint64_t length) {
    std::unique_lock lock(mutex_);
    is_allowed_.wait(lock, [&] { return allowed_ > 0; });
    --allowed_;
    ++reads;
    std::memcpy(buffer, &bytes_.at(offset), length);
    if (length > 4096 && is_damaged) static_cast<char*>(buffer)[length / 2] ^= 1;
    return length > 4096 && fails ? 5 : 0;
  }

  const std::string bytes_;
  std::mutex mutex_;
  std::condition_variable is_allowed_;
  std::int64_t allowed_ = INT64_MAX;
};

const std::string& wall_file() {
  static const std::string bytes = [] {
    const TempFolder folder;
    Scene(Context("cpu"), wall().view()).save(folder / "wall.mscene");
    return msp::test::read_bytes(folder / "wall.mscene");
  }();
  return bytes;
}

Splats joined(const std::vector<Splats>& parts) {
  Splats all(0, parts.at(0).sh_degree);
  for (const Splats& part : parts) {
    all.positions.insert(all.positions.end(), part.positions.begin(), part.positions.end());
    for (const auto array : {&Splats::log_scales, &Splats::rotations, &Splats::opacities, &Splats::sh})
      (all.*array).insert((all.*array).end(), (part.*array).begin(), (part.*array).end());
  }
  return all;
}

// `large` is shrunk to the size of `frame`.
double psnr(const Frame& frame, const Frame& large) {
  const std::size_t zoom = large.width() / frame.width();
  std::vector<double> errors(frame.colour().begin(), frame.colour().end());
  for (std::size_t i = 0; i < large.colour().size(); ++i) {
    const std::size_t column = i / 3 % large.width() / zoom, row = i / 3 / large.width() / zoom;
    errors[3 * (row * frame.width() + column) + i % 3] -= large.colour()[i] / double(zoom * zoom);
  }
  double squares = 1e-30;
  for (const double error : errors) squares += error * error;
  return -10 * std::log10(squares / double(errors.size()));
}

class Streaming : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (std::string(GetParam()) == "cuda" && devices().size() == 1) GTEST_SKIP() << "needs a GPU";
    msp_context_options options = MSP_CONTEXT_OPTIONS_INIT;
    options.device = GetParam();
    context_ = Context(options, [this](msp_log_level level, const char* message) {
      if (level == MSP_LOG_WARNING) warnings_ += message;
    });
  }

  Frame drawn(const Scene& scene, const msp_camera& camera, const msp_render_options& options) const {
    Frame frame;
    Renderer(context_, scene).render(camera, frame, options);
    return frame;
  }
  // Draws streaming frames until one's info satisfies `is_done`.
  msp_renderer_info stream(Renderer& renderer, const msp_camera& camera,
                           const std::function<bool(const msp_renderer_info&)>& is_done,
                           const msp_render_options& options = with_detail(MSP_AUTO, true)) {
    do {
      renderer.render(camera, frame_, options);
    } while (!is_done(renderer.info()));
    return renderer.info();
  }
  static bool is_complete(const msp_renderer_info& info) { return info.pending_reads == 0; }

  std::string warnings_;
  HostFile file_{wall_file()};
  Context context_{"cpu"};
  Frame frame_{Frame::kColour | Frame::kAlpha};
};
INSTANTIATE_TEST_SUITE_P(Devices, Streaming, testing::Values("cpu", "cuda"),
                         [](const auto& one) { return one.param; });

TEST_P(Streaming, AFarViewReadsLittleAndLooksLikeTheFinestLevelShrunk) {
  const Scene scene(context_, file_.source());
  EXPECT_EQ(file_.reads, 1);
  EXPECT_GE(scene.info().levels, 3);
  Renderer renderer(context_, scene);
  renderer.render(facing(40), frame_);
  EXPECT_LE(renderer.info().splats, kSide * kSide / 10);
  EXPECT_LE(renderer.info().error_pixels, 1);
  EXPECT_LT(scene.info().bytes_read, wall_file().size() / 4);
  EXPECT_GT(psnr(frame_, drawn(scene, facing(40, 0, 4), with_detail(0))), 30);
}

TEST_P(Streaming, TheFinestLevelDrawsAsTheSceneThatWasSaved) {
  msp_source in_memory = MSP_SOURCE_INIT;
  in_memory.bytes = wall_file().data();
  in_memory.size = wall_file().size();
  const Scene saved(context_, in_memory), original(context_, wall().view());
  EXPECT_GT(
      psnr(drawn(saved, facing(40), with_detail(0)), drawn(original, facing(40), with_detail(MSP_AUTO))), 60);
}

// Pitfall R2.
TEST_P(Streaming, InterleavedTilesOfSeveralLevelsAreSortedAsOneScene) {
  const TempFolder folder;
  const Splats first = random_splats(40000, 1), second = random_splats(40001, 1);
  const Scene one(context_, joined({first, second}).view());
  Scene(context_, Scene(context_, first.view()), Scene(context_, second.view())).save(folder / "both.mscene");
  const Scene both(context_, folder / "both.mscene");
  EXPECT_GT(psnr(drawn(both, facing(0), with_detail(0)), drawn(one, facing(0), with_detail(0))), 60);

  msp_render_options budget = with_detail(0);
  std::vector<Splats> tiles;
  std::set<std::uint64_t> levels;
  while (levels.size() < 2 && budget.max_splats < 80000) {
    budget.max_splats += 8000;
    tiles.clear();
    levels.clear();
    for (const std::uint64_t tile : both.select_tiles(facing(0), budget)) {
      tiles.push_back(both.read_tile(tile));
      levels.insert(both.tile(tile).level);
    }
  }
  EXPECT_GE(levels.size(), 2);
  EXPECT_GT(psnr(drawn(both, facing(0), budget),
                 drawn(Scene(context_, joined(tiles).view()), facing(0), with_detail(0))),
            60);
}

// Pitfall R3.
TEST_P(Streaming, AFastZoomOverSlowReadsNeverWaitsAndLeavesNoHole) {
  HostFile fast(wall_file());
  const Scene scene(context_, file_.source()), reference(context_, fast.source());
  Renderer renderer(context_, scene);
  file_.allow(0);
  for (int frame = 0; frame < 3; ++frame) renderer.render(facing(40), frame_, with_detail(MSP_AUTO, true));
  EXPECT_EQ(renderer.info().has_holes, 1);
  EXPECT_GT(renderer.info().pending_reads, 0);
  const auto read_one = [&](const msp_camera& camera) {
    const int before = file_.reads;
    file_.allow(1);
    return stream(renderer, camera,
                  [&](const auto& info) { return file_.reads > before || is_complete(info); });
  };
  while (read_one(facing(40)).has_holes != 0) {
  }

  for (const msp_camera& camera : {facing(2), facing(2, 12), facing(10, -8), facing(40)}) {
    for (double error = HUGE_VAL; !HasFailure();) {
      const msp_renderer_info info = read_one(camera);
      EXPECT_EQ(info.has_holes, 0);
      EXPECT_THAT(frame_.alpha(), Each(Ge(0.8)));
      if (camera.position[2] > -5) {
        EXPECT_LE(info.error_pixels, std::exchange(error, info.error_pixels));
      }
      if (is_complete(info)) break;
    }
    EXPECT_EQ(frame_.colour(), drawn(reference, camera, with_detail(MSP_AUTO)).colour());
  }
  file_.allow(INT64_MAX);
}

// Pitfall R4.
TEST_P(Streaming, ATourOfASceneLargerThanTheCacheKeepsItsBudget) {
  constexpr std::uint64_t kSplatBytes = 150;
  const Scene scene(context_, file_.source());
  for (const bool streaming : {false, true}) {
    Renderer renderer(context_, scene);
    msp_render_options options = with_detail(MSP_AUTO, streaming);
    options.max_bytes = kSide * kSide * kSplatBytes * 2 / 3;
    const auto is_done = [&](const msp_renderer_info& info) {
      EXPECT_LE(info.cached_bytes, options.max_bytes);
      EXPECT_GE(info.cached_bytes, info.splats * kSplatBytes);
      return is_complete(info);
    };
    for (int stop = 0; stop < 36; ++stop) {
      const int turn = stop % 18;
      msp_camera camera = facing(2, 6 * (turn % 6) - 15);
      camera.position[1] = 14.0 * std::floor(turn / 6.0) - 14;
      const int before = file_.reads;
      EXPECT_EQ(stream(renderer, camera, is_done, options).has_holes, 0);
      if (stop == 18) {
        EXPECT_GT(file_.reads, before) << "the first tiles were never evicted";
      }
    }
  }
}

TEST_P(Streaming, BudgetsMakeThePictureCoarserOrAreRefused) {
  const Scene scene(context_, file_.source());
  Renderer renderer(context_, scene);
  msp_render_options options = with_detail(0);
  options.max_splats = 50000;
  renderer.render(facing(40), frame_, options);
  EXPECT_THAT(renderer.info().splats, testing::AllOf(Ge(25000), testing::Le(50000)));
  EXPECT_EQ(renderer.info().limited, 1);
  EXPECT_THAT(frame_.alpha(), Each(Ge(0.8)));
  options.max_bytes = 1000;
  EXPECT_THAT(status_of([&] { renderer.render(facing(40), frame_, options); }),
              FailsWith(MSP_ERROR_MEMORY, "too small for this view"));
  EXPECT_THAT(status_of([&] { renderer.render(facing(40), frame_, with_detail(-2)); }), IsRefused("detail"));
}

TEST_P(Streaming, ATileThatCannotBeReadFailsAWaitAndIsRetriedByAStream) {
  const Scene scene(context_, file_.source());
  const Frame sharp = drawn(scene, facing(2), with_detail(MSP_AUTO));
  for (const auto& [fault, status, text] : {std::tuple(&file_.fails, MSP_ERROR_IO, "it returned 5"),
                                            std::tuple(&file_.is_damaged, MSP_ERROR_CORRUPT, "checksum")}) {
    Renderer renderer(context_, scene);
    stream(renderer, facing(40), is_complete);
    *fault = true;
    EXPECT_THAT(status_of([&] { drawn(scene, facing(2), with_detail(0)); }), FailsWith(status, text));
    EXPECT_EQ(stream(renderer, facing(2), [](const auto& info) { return info.failed_reads > 0; }).has_holes,
              0);
    EXPECT_THAT(frame_.alpha(), Each(Ge(0.8)));
    EXPECT_THAT(warnings_, HasSubstr(text));
    *fault = false;
    stream(renderer, facing(2), is_complete);
    EXPECT_EQ(frame_.colour(), sharp.colour());
  }
}

TEST(Tiles, EachLiesWithinACoarserParentAndTheParentsAddAtMostAThird) {
  HostFile file(wall_file());
  const Scene scene(Context("cpu"), file.source());
  std::set<std::uint64_t> parents;
  for (std::uint64_t finest = 0; finest < scene.info().tiles; ++finest) {
    EXPECT_EQ(scene.tile(finest).error, 0);
    for (msp_tile_info tile = scene.tile(finest); tile.parent != MSP_NO_TILE;
         tile = scene.tile(tile.parent)) {
      const msp_tile_info parent = scene.tile(tile.parent);
      parents.insert(tile.parent);
      EXPECT_GT(parent.level, tile.level);
      EXPECT_GT(parent.error, tile.error);
      for (int axis = 0; axis < 3; ++axis) {
        EXPECT_LE(parent.bounds_min[axis], tile.bounds_min[axis]);
        EXPECT_GE(parent.bounds_max[axis], tile.bounds_max[axis]);
      }
    }
  }
  std::uint64_t merged = 0;
  for (const std::uint64_t parent : parents) merged += scene.read_tile(parent).size();
  EXPECT_THAT(merged, testing::AllOf(Ge(kSide * kSide / 8), testing::Le(kSide * kSide / 3)));
  EXPECT_THAT(status_of([&] { scene.tile(*parents.begin() + 1); }), IsRefused("no tile"));
}

}  // namespace
}  // namespace metrosplat::test
