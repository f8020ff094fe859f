#include "interchange/formats.h"

#include <algorithm>
#include <thread>

#include "interchange/ply_draft.h"
#include "scene/fixtures.h"
#include "scene/paging.h"
#include "support/errors.h"
#include "support/full_disk.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;

constexpr std::array kNames{"scene.mscene", "scene.ply"};

void save(const SceneSource& scene, const fs::path& path, const Monitor& monitor = {}) {
  save_scene(scene, path, WithOptimiser::no, monitor);
}

// The header of a binary PLY, and then its rows, sorted.
std::vector<std::string> sorted_rows(const std::string& ply, std::size_t row_bytes) {
  std::vector<std::string> parts{ply.substr(0, ply.find("end_header\n") + 11)};
  for (std::size_t at = parts[0].size(); at < ply.size(); at += row_bytes)
    parts.push_back(ply.substr(at, row_bytes));
  std::sort(parts.begin() + 1, parts.end());
  return parts;
}

std::string through_mscene(const fs::path& ply) {
  const TempFolder folder;
  Log log;
  save(*open_scene(ply, log.monitor), folder / "a.mscene");
  save(*open_scene(folder / "a.mscene", {}), folder / "b.ply", log.monitor);
  EXPECT_EQ(log.warnings, "");
  return read_bytes(folder / "b.ply");
}

TEST(Formats, PlyToMsceneAndBackKeepsEveryBit) {
  PlyDraft ply;
  ply.vertices[0].insert(ply.vertices[0].begin() + 3, {{"nx"}, {"ny"}, {"nz"}});
  for (int i = 8; i >= 0; --i)
    ply.vertices[0].insert(ply.vertices[0].begin() + 9, {fmt::format("f_rest_{}", i), 0.1 * i});
  for (const Splat& splat : random_splats(3000, 0)) {
    ply.vertices.push_back(ply.vertices[0]);
    for (int axis = 0; axis < 3; ++axis) ply.vertices.back()[axis].value = std::pow(splat.position[axis], 7);
  }
  for (const double odd : {-0.0, 1e-42, -1e17}) {
    for (const char* name : {"x", "z", "opacity", "scale_1", "rot_0", "f_rest_4"}) {
      ply.vertices.push_back(ply.vertices[0]);
      ply.set(name, odd);
    }
  }
  const TempFolder folder;
  write_bytes(folder / "in.ply", ply.bytes());
  EXPECT_TRUE(sorted_rows(through_mscene(folder / "in.ply"), 26 * 4) == sorted_rows(ply.bytes(), 26 * 4));
}

TEST(Formats, KeepSplatsAndAppearanceWhateverTheCaseOfTheExtension) {
  const TempFolder folder;
  for (const char* name : {"día.MScene", "a b.PLY"}) {
    for (const std::size_t count : {0, 9000}) {
      EXPECT_TRUE(is_scene_path(name));
      save(random_scene(count, {3, true, {0.1F, 0, 1}, 0.2F}), folder / name);
      const auto scene = open_scene(folder / name, {});
      EXPECT_TRUE(same_splats(all_splats(*scene), random_splats(count, 3))) << name;
      const Appearance& look = scene->summary().appearance;
      EXPECT_EQ(look.sh_degree, 3);
      EXPECT_TRUE(look.antialiased);
      EXPECT_EQ(length(look.background - Vec3f{0.1F, 0, 1}), 0);
      EXPECT_EQ(look.near_plane, 0.2F);
      EXPECT_EQ(scene->bytes_read(), fs::file_size(folder / name));
    }
  }
  EXPECT_NE(read_bytes(folder / "a b.PLY").find("\ncomment SplatRenderMode: mip\n"), std::string::npos);
}

TEST(Formats, PlyWarnsOnlyWhenFloatsCannotHoldThePositions) {
  const TempFolder folder;
  for (const double north : {100.1, 5e6}) {
    std::vector<Splat> splats = random_splats(500, 0);
    for (std::size_t i = 0; i < splats.size(); ++i) splats[i].position.y += i % 2 == 0 ? north : -north;
    Log log;
    save(PageStore({}, make_pages(splats)), folder / "a.ply", log.monitor);
    EXPECT_EQ(bool(log.mentions("too far from the origin")), north == 5e6);
    EXPECT_NEAR(open_scene(folder / "a.ply", {})->summary().centres.max.y, north + 10, 0.5);
  }
}

TEST(Formats, AFileCanBeSavedOverItself) {
  const TempFolder folder;
  for (const char* name : kNames) {
    save(random_scene(9000, {}), folder / name);
    save(*open_scene(folder / name, {}), folder / name);
    EXPECT_TRUE(same_splats(all_splats(*open_scene(folder / name, {})), random_splats(9000, 0)));
  }
}

TEST(Formats, AFailedSaveLeavesTheEarlierFileAndNoOther) {
  const TilePerPage scene(training_pages(200, 20, 0));
  std::string damaged = mscene_bytes(scene);
  damaged[damaged.size() / 2] ^= 1;
  std::vector<Page> invalid = training_pages(1, 5, 0);
  (*invalid[0].splats)[row::opacity][2] = NAN;
  const PageStore with_nan({}, std::move(invalid));
  const TempFolder inputs;
  write_bytes(inputs / "damaged.mscene", damaged);

  for (const char* name : kNames) {
    const TempFolder folder;
    save(scene, folder / name);
    const std::uint64_t size = fs::file_size(folder / name);
    write_bytes(folder / name, "earlier");
    for (const std::uint64_t room : {std::uint64_t{0}, size / 2, size - 1}) {
      EXPECT_TRUE(fails_with(Status::io, name, [&] {
        const FullDisk disk(room);
        save(scene, folder / name);
      }));
    }
    const Monitor cancel({}, [](const char*, std::uint64_t done, std::uint64_t) { return done < 50; });
    EXPECT_TRUE(fails_with(Status::cancelled, "saving", [&] { save(scene, folder / name, cancel); }));
    EXPECT_TRUE(fails_with(Status::corrupt, "not finite", [&] { save(with_nan, folder / name); }));
    EXPECT_TRUE(fails_with(Status::corrupt, "damaged.mscene: tile",
                           [&] { save(*open_scene(inputs / "damaged.mscene", {}), folder / name); }));
    EXPECT_EQ(read_bytes(folder / name), "earlier");
    EXPECT_EQ(count_files(folder), 1);
  }
}

TEST(Formats, ProgressRisesToTheTotalOnTheCallingThread) {
  const TempFolder folder;
  for (const char* name : kNames) {
    std::uint64_t calls = 0;
    const Monitor monitor(
        {}, [&, caller = std::this_thread::get_id()](const char*, std::uint64_t done, std::uint64_t total) {
          EXPECT_EQ(std::this_thread::get_id(), caller);
          EXPECT_EQ(done, calls++);
          return total == 100;
        });
    save(TilePerPage(training_pages(100, 5, 0)), folder / name, monitor);
    EXPECT_EQ(calls, 101);
  }
}

TEST(Formats, APathThatCannotBeSavedToIsRefusedAhead) {
  const TempFolder folder;
  const auto refuses = [&](const char* name, WithOptimiser with_optimiser, Status status, const char* cause) {
    return fails_with(status, cause, [&] { check_can_save(folder / name, with_optimiser); });
  };
  EXPECT_TRUE(refuses("a.spz", WithOptimiser::no, Status::unsupported, "must end in .mscene or .ply"));
  EXPECT_TRUE(refuses("a.Compressed.ply", WithOptimiser::no, Status::unsupported, "compressed PLY"));
  EXPECT_TRUE(refuses("a.ply", WithOptimiser::yes, Status::argument, "a checkpoint must be a .mscene"));
  EXPECT_TRUE(refuses("no/a.ply", WithOptimiser::no, Status::io, "folder does not exist"));
  EXPECT_TRUE(fails_with(Status::argument, "no optimiser state", [&] {
    save_scene(random_scene(1, {}), folder / "a.mscene", WithOptimiser::yes, {});
  }));
  check_can_save(folder / "a.mscene", WithOptimiser::yes);
  EXPECT_EQ(count_files(folder), 0);
  EXPECT_FALSE(is_scene_path("a.ply.txt"));
}

TEST(Formats, VerifyReportsDamageButFailsForAMissingFile) {
  const TempFolder folder;
  for (const char* name : kNames) {
    EXPECT_TRUE(fails_with(Status::io, name, [&] { verify_scene(folder / name, {}); }));
    save(random_scene(300, {}), folder / name);
    EXPECT_EQ(verify_scene(folder / name, {}).splats, 300);
    EXPECT_TRUE(verify_scene(folder / name, {}).problems.empty());
    fs::resize_file(folder / name, fs::file_size(folder / name) - 1);
    EXPECT_NE(verify_scene(folder / name, {}).problems.at(0).find("truncated"), std::string::npos);
  }
}

TEST(RealPly, MatchesWhatSplatTransformDecodes) {
  MSP_SKIP_WITHOUT_DATA("splats");
  struct Sample {
    const char* name;
    std::size_t splats;
    Box centres;
    double mean_opacity;
    Vec3d first;
    // Log scales, the unit quaternion, base colour, opacity, and f_rest 0, 1 and 15.
    std::vector<double> values;
  };
  const Sample samples[] = {{"train-1000.ply",
                             1000,
                             {{-13.0210, -3.9220, -3.8217}, {10.2932, 1.9683, 13.8217}},
                             0.2467,
                             {2.0959, -0.5998, 1.2192},
                             {-5.669, -5.055, -5.110, 0.994, 0.010, 0.033, -0.104, -0.247, 0.226, -0.273,
                              0.0231, 0.0234, 0.0007, 0.0262}},
                            {"test-splat.3-points-from-train.ply",
                             3,
                             {{-2.7481, -1.0124, -1.3971}, {2.0079, 0.0810, 1.3285}},
                             0.2924,
                             {2.0079, 0.0810, 1.3285},
                             {-3.887, -5.659, -4.769, 0.977, -0.188, -0.099, -0.014, 1.108, 0.761, 0.066,
                              0.7005, -0.0057, -0.0077, 0.0068}},
                            {"unitCube-ascii.ply",
                             20,
                             {{0, -10, -10}, {10, 0, 0}},
                             1,
                             {0, 0, 0},
                             {0.1, 0.1, 0.1, 1, 0, 0, 0, -1.772, -1.772, -1.772, 1, 0, 0, 0}}};
  const auto opacity = [](const Splat& splat) { return 1 / (1 + std::exp(-double{splat.opacity})); };
  for (const Sample& sample : samples) {
    SCOPED_TRACE(sample.name);
    const auto scene = open_scene(real_data("splats") / sample.name, {});
    const std::vector<Splat> splats = all_splats(*scene);
    ASSERT_EQ(splats.size(), sample.splats);
    EXPECT_LT(length(scene->summary().centres.min - sample.centres.min), 1e-4);
    EXPECT_LT(length(scene->summary().centres.max - sample.centres.max), 1e-4);
    double sum = 0;
    for (const Splat& splat : splats) sum += opacity(splat);
    EXPECT_NEAR(sum / double(splats.size()), sample.mean_opacity, 6e-5);

    const Splat s =
        std::ranges::min(splats, {}, [&](const Splat& any) { return length(any.position - sample.first); });
    const auto [w, x, y, z] = s.rotation;
    const double norm = std::copysign(std::sqrt(w * w + x * x + y * y + z * z), w);
    const std::vector<double> values{s.log_scale.x, s.log_scale.y, s.log_scale.z, w / norm,  x / norm,
                                     y / norm,      z / norm,      s.sh[0].x,     s.sh[0].y, s.sh[0].z,
                                     opacity(s),    s.sh[1].x,     s.sh[2].x,     s.sh[1].y};
    for (std::size_t i = 0; i < values.size(); ++i)
      EXPECT_NEAR(values[i], sample.values[i], i < 10 ? 6e-4 : 6e-5) << i;
  }
}

TEST(RealPly, AFileOfTheOriginalTrainerComesBackBitForBit) {
  MSP_SKIP_WITHOUT_DATA("splats");
  const fs::path path = real_data("splats/train-1000.ply");
  EXPECT_TRUE(sorted_rows(through_mscene(path), 248) == sorted_rows(read_bytes(path), 248));
}

TEST(RealPly, CompressedFilesAreRefusedByName) {
  MSP_SKIP_WITHOUT_DATA("splats");
  EXPECT_TRUE(fails_with(Status::unsupported, "it is a compressed PLY",
                         [] { open_scene(real_data("splats/guitar.compressed.ply"), {}); }));
}

}  // namespace
}  // namespace msp::test
