#include <fmt/core.h>

#include <cstdlib>
#include <set>
#include <thread>

#include "capture/image_io.h"
#include "capture/program.h"
#include "fixtures.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kLog = "metrosplat-colmap.log";

std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

// The photos of Model, and a PATH with nothing on it but what a test installs.
class BarePhotosFolder : public testing::Test {
 protected:
  BarePhotosFolder() {
    Model().write_photos(root_ / "images");
    Model().write(temp_ / "model");
    ::setenv("PATH", (temp_ / "bin").c_str(), 1);
  }
  ~BarePhotosFolder() override { ::setenv("PATH", path_.c_str(), 1); }

  // A script that stands in for COLMAP. Its mapper writes Model, and then runs `mapper`.
  void install(const std::string& mapper = "",
               const std::string& help = "--SiftExtraction.use_gpu arg") const {
    write_bytes(temp_ / "bin/colmap", fmt::format(R"(#!/bin/sh
PATH='{}' T='{}'
[ "$2" = -h ] && echo '{}' && exit
echo "$1 says hello" >&2
[ "$1" = feature_extractor ] && cp "$7" "$T/list"
[ "$1" = mapper ] || exit 0
cp -r "$T/model" "$7/0"
{}
)",
                                                  path_, temp_.path().string(), help, mapper));
    fs::permissions(temp_ / "bin/colmap", fs::perms::owner_all);
  }

  void expect_only_a_log_is_left() const { EXPECT_THAT(names_in(root_), ElementsAre("images", kLog)); }

  const std::string path_ = std::getenv("PATH");
  const TempFolder temp_;
  const fs::path root_ = temp_ / "it's $(my) capture";
};

TEST_F(BarePhotosFolder, WithoutColmapTheMessageSaysHowToGetIt) {
  expect_refused(root_, Status::unsupported, {root_, "3 photos but no poses", "apt install colmap"});
  EXPECT_THAT(names_in(root_), ElementsAre("images"));
}

TEST_F(BarePhotosFolder, IsPosedOnceAndSaysSo) {
  install();
  for (const char* other : {"a.jpg.png", "b_mask.png", "dynamic_mask_b.png", "._a.jpg", "notes.txt"})
    write_bytes(root_ / "images" / other, "");
  const auto [capture, messages] = open(root_);
  expect_default_model(capture);
  EXPECT_THAT(messages, ElementsAre(HasSubstr("will now pose its 3 photos")));
  EXPECT_EQ(read_bytes(temp_ / "list"), "a.jpg\nb.jpg\ndía 1/a (2).jpg\n");
  EXPECT_THAT(names_in(root_), ElementsAre("images", kLog, "sparse"));

  fs::remove(temp_ / "bin/colmap");
  expect_default_model(open(root_).capture);
  expect_refused(root_ / "images", Status::unsupported, {"the photos of one"});
}

TEST_F(BarePhotosFolder, OptionsAreNamedAsTheInstalledVersionNamesThem) {
  install("", "--FeatureExtraction.use_gpu arg (=1) --FeatureExtraction.gpu_index arg");
  open(root_);
  EXPECT_THAT(read_bytes(root_ / kLog), HasSubstr(" --FeatureExtraction.use_gpu 0\n"));
}

TEST_F(BarePhotosFolder, PhotosOfAFolderShareACameraUnlessTheirSizesDiffer) {
  install();
  open(root_);
  EXPECT_THAT(read_bytes(root_ / kLog), HasSubstr("single_camera_per_folder 1"));
  fs::remove_all(root_ / "sparse");
  write_bytes(root_ / "images/c.jpg", jpeg_bytes(flat_image({24, 32}, {})));
  open(root_);
  EXPECT_THAT(read_bytes(root_ / kLog), HasSubstr("single_camera_per_folder 0"));
}

TEST_F(BarePhotosFolder, PhotosThatWereNotPosedAreCounted) {
  install();
  fs::copy(root_ / "images/a.jpg", root_ / "images/blurred.JPG");
  EXPECT_THAT(open(root_).warnings, testing::Contains(HasSubstr("only 3 of its 4 photos")));
}

TEST_F(BarePhotosFolder, FailureNamesTheLogAndLeavesNoModel) {
  for (const auto& [mapper, cause] : {std::pair{"exit 3", "mapper exited with status 3"},
                                      {"kill -9 $$", "signal 9"},
                                      {R"(rm -r "$7/0")", "overlap"}}) {
    install(mapper);
    expect_refused(root_, Status::unsupported, {cause, root_ / kLog});
    EXPECT_THAT(read_bytes(root_ / kLog), HasSubstr("mapper says hello"));
    expect_only_a_log_is_left();
  }
  install(R"(truncate -s 20 "$7/0/points3D.bin")");
  expect_refused(root_, Status::corrupt, {"points3D.bin", kLog});
  expect_only_a_log_is_left();
  write_bytes(temp_ / "bin/colmap", "not a program");
  expect_refused(root_, Status::io, {"bin/colmap", "cannot run"});
}

TEST_F(BarePhotosFolder, CancellingKillsColmapAndWhatItStarted) {
  install(
      R"(sleep 600 & echo $! > "$T/pid"; echo 'Registering image #1'; echo 'Registering image #2'; wait)");
  const Monitor monitor({}, [](std::string_view stage, std::uint64_t done, std::uint64_t) {
    return !stage.starts_with("posing") || done == 0;
  });
  expect_failure([&] { open_capture(root_, monitor); }, Status::cancelled, {"COLMAP"});
  expect_only_a_log_is_left();
  // A process that has ended has no program, even before it is reaped.
  const fs::path program = fmt::format("/proc/{}/exe", std::stoi(read_bytes(temp_ / "pid")));
  std::error_code ignored;
  for (int wait = 0; wait < 1000 && fs::exists(program, ignored); ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_FALSE(fs::exists(program, ignored));
}

TEST_F(BarePhotosFolder, SecondJobIsKeptOutWhileOneRuns) {
  install();
  const auto intrude = [&](LogLevel, const std::string&) {
    expect_refused(root_, Status::io, {"another job"});
  };
  expect_default_model(open_capture(root_, Monitor(intrude, {})));
}

TEST_F(BarePhotosFolder, WhatAKilledRunLeftIsNotTakenForAModel) {
  install("exit 1");
  Model().write(root_ / ".metrosplat-colmap/sparse/0");
  expect_refused(root_, Status::unsupported, {"status 1"});
  expect_only_a_log_is_left();
}

TEST_F(BarePhotosFolder, UsersFilesAreNeverReplaced) {
  install();
  write_bytes(root_ / "sparse/notes", "mine");
  write_bytes(root_ / "colmap", "mine too");
  expect_refused(root_, Status::io, {"sparse", "in the way"});
  fs::rename(root_ / "colmap", root_ / "database.db");
  expect_default_model(open(root_).capture);
  EXPECT_TRUE(fs::exists(root_ / "colmap/sparse/0/images.bin"));
  EXPECT_THAT(names_in(root_ / "sparse"), ElementsAre("notes"));
  EXPECT_EQ(read_bytes(root_ / "database.db"), "mine too");
}

TEST_F(BarePhotosFolder, FolderAboveItIsNotPosed) {
  install();
  expect_refused(temp_.path(), Status::unsupported, {"not a capture"});
}

TEST(BarePhotosWithColmap, AreGivenTheLayoutOfTheirPublishedModel) {
  MSP_SKIP_WITHOUT_DATA("plush");
  if (!find_program("colmap")) GTEST_SKIP() << "needs colmap on the PATH";
  const TempFolder folder;
  std::vector<Photo> known = open(real_data("plush")).capture.photos;
  known.resize(5);
  for (const Photo& photo : known) write_jpeg(folder / photo.name, load_photo(photo, 2));
  const Capture capture = open(folder.path()).capture;
  ASSERT_EQ(capture.photos.size(), known.size());
  EXPECT_GT(capture.points.size(), 50U);
  // Ratios of distances do not depend on the frame.
  const auto ratio = [](const std::vector<Photo>& photos) {
    const auto from_first = [&](int i) {
      return length(photos[i].camera.pose.position - photos[0].camera.pose.position);
    };
    return from_first(2) / from_first(4);
  };
  EXPECT_NEAR(ratio(capture.photos), ratio(known), 0.03);
}

}  // namespace
}  // namespace msp::test
